// The base of the readers of interpreters, whose recipes keep chains of frames. It sets the recipe,
// has the functions read, and says what cannot be read.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtimes/hosted_reader.h"
#include "runtimes/opened_memory.h"
#include "runtimes/scripts/calls.h"
#include "runtimes/scripts/functions.h"

namespace isoprof {

constexpr char kOnlyX86[] = "isoprof reads it on x86-64 only";
constexpr char kOtherLayout[] = "its objects are not laid out as in that version's official source";

// What an interpreter's file says of itself. Addresses are the file's own.
struct Interpreter : RuntimeFacts {
  std::string name;            // with its version
  std::string why_unreadable;  // empty if it can be read
  FileSection text;
  std::optional<FunctionRange> part;  // of that code, where it is known that the rest is a host's
};

// For `doctor`. `what` is what a recording of it has.
std::vector<Finding> ExamineInterpreter(const ExaminedRuntime& runtime, const std::string& what);

class ScriptReader : public HostedReader {
 public:
  using HostedReader::HostedReader;

  void OnFacts(const std::shared_ptr<const RuntimeFacts>& facts, const Mapping& code) final;
  void Foresee(const Capture& capture, CodeMap&) final;
  const Errand* Awaits(const Capture& capture, CodeMap&) final;
  void Describe(const UnwoundCapture& unwound, Sample& sample,
                std::vector<ScriptFrame>& frames) final;

 protected:
  struct Reading {
    isoprof_recipe recipe;
    std::shared_ptr<Describer> describer;
  };
  // These are called only for an interpreter that can be read.
  virtual Reading Begin() = 0;
  // Returns the isolate that runs, if there is one.
  virtual std::optional<RuntimeIsolate> DescribeChains(const UnwoundCapture& unwound,
                                                       const std::vector<Chain>& chains,
                                                       Sample& sample,
                                                       std::vector<ScriptFrame>& frames) = 0;
  // Whether this native frame runs script frames. A capture that has none then says so.
  virtual bool Interprets(const UnwoundFrame& frame) const = 0;

  bool is_reading() const { return functions_.has_value(); }
  const Interpreter& interpreter() const { return *interpreter_; }
  uint64_t bias() const { return bias_; }
  bool IsIn(const FunctionRange& function, uint64_t address) const {
    return address - bias_ - function.start < function.end - function.start;
  }
  bool IsOwn(const UnwoundFrame& frame) const { return IsOwn(frame.address); }
  bool IsOwn(uint64_t address) const {
    const FileSection& text = interpreter_->text;
    return IsIn(interpreter_->part.value_or(FunctionRange{text.address, text.address + text.size}),
                address);
  }
  // For a JIT's code, which has no unwind rules: the first place in the `most` bytes above `sp`
  // that holds a return to the interpreter, and that `takes` accepts. Another file's code ends the
  // search.
  std::optional<uint64_t> FindReturn(const StackCopy& stack, CodeMap& code, uint64_t sp,
                                     uint64_t most,
                                     const std::function<bool(uint64_t place)>& takes = {}) const;
  std::vector<Chain> ChainsIn(const Capture& capture) const;
  ScriptFunctions& functions() { return *functions_; }
  // Null until a capture has had a chain, and if it cannot be opened.
  std::shared_ptr<const ByteSource> memory() const { return memory_ ? memory_->source() : nullptr; }
  // From now on, the process is left to its other readers.
  void Retire();

 private:
  std::shared_ptr<const Interpreter> interpreter_;
  uint64_t bias_ = 0;
  uint64_t recipe_id_ = 0;
  bool is_retired_ = false;
  std::string trouble_;
  std::optional<OpenedMemory> memory_;
  std::optional<ScriptFunctions> functions_;
};

}  // namespace isoprof
