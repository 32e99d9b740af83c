// HotSpot's frames in one capture of an x86-64 thread. Compiled code keeps no frame pointer, but
// the VM knows the size of each frame that has made a call. For any other frame there are a few
// places where its return address may lie, and one counts only if the frames above it fit.
#pragma once

#include <optional>

#include "runtimes/hotspot/code.h"
#include "runtimes/survey/survey.h"

namespace isoprof::hotspot {

class JavaStack {
 public:
  JavaStack(const Layout& layout, Survey<Code>& survey, const Capture& capture)
      : layout_(layout),
        survey_(survey),
        capture_(capture),
        registers_(capture.header.registers),
        moment_(MomentOf(capture)),
        stack_(capture.header.stack_address, capture.stack) {}

  // Tells the survey of all that the calls below may look up.
  void NeedSites();
  // These two are for a frame in the code cache.
  PointerStep StepOut(CodeMap& code, bool is_leaf, Cursor& at) const;
  LocationId LocationOf(const UnwoundFrame& frame, bool is_leaf, Tables& tables);

 private:
  class Search;

  uint64_t Word(uint64_t address) const { return stack_.Load(address).value_or(0); }
  bool IsInStack(uint64_t address, uint64_t from) const {
    return address >= from && address <= stack_.end();
  }
  const CodeAt* SiteAt(uint64_t address) const { return survey_.Find(address, moment_); }
  void NeedCode(uint64_t address);
  void NeedMethod(uint64_t fp, uint64_t bytecode);

  bool IsInterpreted(uint64_t fp) const;
  // Where an interpreted frame's sp was when it called a method; 0 if it is in no such call.
  uint64_t SpOfCall(uint64_t fp) const;
  bool RunsInterpretedFrame() const;
  Cursor ByRecord(uint64_t fp) const { return {Word(fp + 8), fp + 16, Word(fp)}; }
  Cursor BySize(uint64_t sp, uint64_t bytes) const { return ByRecord(sp + bytes - 16); }
  // For a frame whose layout is certain.
  std::optional<Cursor> CallerOf(const CodeAt& site, const Cursor& at) const;

  const Layout& layout_;
  Survey<Code>& survey_;
  const Capture& capture_;
  const uint64_t* registers_;
  const Moment moment_;
  const StackCopy stack_;
};

}  // namespace isoprof::hotspot
