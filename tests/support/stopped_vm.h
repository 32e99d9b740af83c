// A real VM, stopped while an x86-64 thread runs its script. Its memory so stays as it is,
// and the runtime's whole reader can be run on it again and again, with some words changed.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/live_code.h"
#include "tests/support/patched_memory.h"

namespace isoprof::test {

// Commands of the shell, for the VMs on PATH. `workloads` is that folder of the tests.
std::string StillJava(const std::string& workloads);
std::string StillDart(const std::string& workloads);
std::string StillScript(const std::string& interpreter, const std::string& script);

class StoppedVm final : private GeneratedCode {
 public:
  struct Reading {
    std::vector<std::string> frames;  // "name:line" for the VM's own, the innermost first
    bool is_whole = false;
    std::string thread;
    std::string isolate;
    std::string vm_tag;
    std::string user_tag;

    bool operator==(const Reading&) const = default;
  };

  // Takes the place of the runtime, for its file. The reader has had its facts.
  using ReaderMaker = std::function<std::unique_ptr<VmReader>(VmHost&, const MappedCode&)>;
  struct Way {
    size_t leaf = 0;          // the native frame at which the capture starts, modulo their number
    size_t depth = SIZE_MAX;  // the one at which it ends
    ReaderMaker make;
  };

  // It throws if the VM is never seen in a function whose name ends with `function`.
  explicit StoppedVm(const std::string& command, bool generates_code = true,
                     const std::string& function = "still");
  StoppedVm(const StoppedVm&) = delete;
  ~StoppedVm() override;

  Reading Read(const std::vector<Patch>& patches) { return Read(patches, Way()); }
  Reading Read(const std::vector<Patch>& patches, const Way& way);
  // Those that the reader looks at, with their values.
  const std::vector<Patch>& words() const { return words_; }
  std::vector<Patch> WordsRead(const Way& way);
  // The registers and the findings, at addresses that no memory has.
  const std::vector<Patch>& words_of_capture() const { return words_of_capture_; }

 private:
  std::optional<PointerStep> StepOut(const Capture& capture, CodeMap& code, bool is_leaf,
                                     Cursor& at) const override {
    return reader_ ? reader_->StepOut(capture, code, is_leaf, at) : std::nullopt;
  }
  bool StopIn(const std::string& function);
  bool ReadRegisters(uint32_t tid);
  // Without `patches`, it learns the frames and the words of the capture.
  Reading ReadIn(const std::shared_ptr<const ByteSource>& memory, const std::vector<Patch>* patches,
                 const Way& way);
  void PatchCapture(uint64_t part, std::span<uint64_t> words, const std::vector<Patch>* patches);

  const bool generates_code_;
  FILE* output_;
  int pid_ = 0;
  std::unique_ptr<LiveCode> code_;
  isoprof_capture header_{};
  uint64_t thread_pointer_ = 0;
  std::map<uint64_t, std::string> pages_;
  std::vector<Patch> words_, words_of_capture_;
  std::vector<UnwoundFrame> frames_;
  Errands errands_{{[] {}, kSecond, 1}};
  VmReader* reader_ = nullptr;  // during a reading
};

}  // namespace isoprof::test
