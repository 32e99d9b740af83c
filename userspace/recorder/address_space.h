// The code that one process has mapped, as of the capture that is being unwound. A lookup only
// reads memory: it defines nothing, and where a rule is not at hand it says so.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <utility>

#include "base/errands.h"
#include "recorder/loaded_module.h"

namespace isoprof {

// A mapping, and the errand that opens its file. That is null for anonymous memory, and for a file
// that is yet to be needed.
struct MappedCode {
  bool is_file() const { return !mapping.path.empty(); }
  // Null until the errand is over.
  LoadedModule* module() const {
    return opening && opening->result() ? opening->result()->get() : nullptr;
  }
  uint64_t OffsetOf(uint64_t address) const {
    return address - mapping.start + mapping.file_offset;
  }

  Mapping mapping;
  std::shared_ptr<Pending<std::shared_ptr<LoadedModule>>> opening;
  bool was_put_off = false;  // it is opened for a stack
};

// Whether both have the same bytes wherever they overlap.
bool Agree(const Mapping& one, const Mapping& other);
// Those of `mappings`, which are in order of address, that overlap the range.
std::span<const Mapping> Overlapping(std::span<const Mapping> mappings, uint64_t start,
                                     uint64_t end);

// What the readers of a process know of the code that it has generated. VmReader says what each
// call does.
class GeneratedCode {
 public:
  virtual ~GeneratedCode() = default;
  virtual std::optional<GeneratedFunction> FunctionAt(uint64_t) const { return std::nullopt; }
  virtual const FrameRule* RuleAt(uint64_t) const { return nullptr; }
  virtual std::optional<PointerStep> StepOut(const Capture&, CodeMap&, bool, Cursor&) const {
    return std::nullopt;
  }
};

// A site outside any module has no place: what lies there can change without a new mapping.
class AddressSpace final : public CodeMap {
 public:
  // `epoch` counts the times that any module has dropped its sites.
  AddressSpace(const GeneratedCode& generated, uint64_t& epoch)
      : generated_(generated), epoch_(epoch) {}

  // Replaces whatever it overlaps.
  void Map(std::shared_ptr<const MappedCode> code);
  // Leaves, within the range, only what one of `mappings` agrees with.
  void KeepAgreeing(std::span<const Mapping> mappings, uint64_t start, uint64_t end);
  // For a file that is now being opened.
  void Replace(const std::shared_ptr<const MappedCode>& unopened,
               const std::shared_ptr<const MappedCode>& code);
  void InheritFrom(const AddressSpace& parent);
  // Whether it covers unknown addresses, and replaces nothing but anonymous memory with the same.
  bool WouldFillGap(const Mapping& mapping) const;
  std::shared_ptr<const MappedCode> CodeAt(uint64_t address) const;

  // Call it before each unwinding. It keeps a module's sites within a bound.
  void Prepare(const Tables& tables);
  std::optional<uint64_t> FunctionStart(uint64_t address) override;
  const FrameRule* SpareRule(uint64_t address, bool interrupted) override;
  std::optional<PointerStep> StepOut(const Capture& capture, bool is_leaf, Cursor& at) override {
    return generated_.StepOut(capture, *this, is_leaf, at);
  }
  bool MayLackFramePointer(uint64_t address) override;
  bool IsInsideGeneratedFunction(uint64_t address) override;
  bool IsSameFunction(uint64_t a, uint64_t b) override;

 private:
  struct Range {
    uint64_t end = 0;
    std::shared_ptr<const MappedCode> code;
  };
  using Ranges = std::map<uint64_t, Range>;  // by start

  CodeSite Resolve(uint64_t address) override;
  // Splits those that cross its ends.
  std::pair<Ranges::iterator, Ranges::iterator> RangesIn(uint64_t start, uint64_t end);
  const Range* RangeAt(uint64_t address) const;

  const GeneratedCode& generated_;
  uint64_t& epoch_;
  uint64_t seen_epoch_ = epoch_;
  std::shared_ptr<LoadedModule> crowded_;
  Ranges ranges_;
};

}  // namespace isoprof
