#include "unwind/unwinder.h"

#include "unwind/expression.h"
#include "unwind/frame_pointer.h"
#include "unwind/machine.h"
#include "unwind/signal_frame.h"

namespace isoprof {
namespace {

using Step = CodeSite::Step;

// Most frames need only pc, sp and fp, and the loop in Run() keeps just those. The other
// registers are brought up to date when a rule asks for them, by replaying the frames since.
class Walk {
 public:
  Walk(const Capture& capture, CodeMap& code, std::span<UnwoundFrame> room)
      : capture_(capture),
        code_(code),
        room_(room),
        names_(RegistersOf(capture.arch())),
        stack_(capture.header.stack_address, capture.stack) {}

  Unwound Run() {
    StackCopy stack = stack_;
    const uint64_t mask = CodeAddressMask(capture_.arch());
    uint64_t pc = capture_.header.pc;
    uint64_t sp = capture_.header.registers[names_.sp];
    uint64_t fp = capture_.header.registers[names_.fp];
    uint64_t address = pc;
    bool sp_is_exact = true;
    for (size_t depth = 0;; ++depth) {
      const CodeSite* found = &code_.At(address);
      // No call precedes the code that a signal handler returns to, so it may start its mapping.
      if (found->step == Step::kNotCode && KernelSignalRule(capture_.arch(), stack, {pc, sp, fp}))
        found = &code_.At(address = pc);
      const CodeSite& site = *found;
      if (site.step == Step::kNotCode)
        return End(depth, pc == 0 ? AtNull(depth) : UnwindEnd::kNotCode);
      if (depth == room_.size()) return End(depth, UnwindEnd::kDepthLimit);
      room_[depth] = {address, sp, site.rule, site.place, fp};

      if (site.step == Step::kFromFp || (site.step == Step::kFromSp && sp_is_exact)) {
        const uint64_t cfa = (site.step == Step::kFromSp ? sp : fp) + site.cfa_offset;
        if (cfa <= sp) return End(depth + 1, UnwindEnd::kBadRule);
        if (!stack.Load(cfa + site.return_offset, pc)) {
          if (!TurnToCopyOf(cfa + site.return_offset, depth, {pc, sp, fp}))
            return End(depth + 1, PastCopy());
          stack = stack_;
          stack.Load(cfa + site.return_offset, pc);
        }
        if (site.fp_offset != 0) stack.Load(cfa + site.fp_offset, fp);
        pc &= mask;
        sp = cfa;
        address = pc - 1;
        sp_is_exact = true;
        continue;
      }
      if (site.step == Step::kNotLoaded) return End(depth + 1, UnwindEnd::kNotLoaded);
      Cursor at{pc, sp, fp};
      CodeSite rare = site;
      if (!rare.rule || rare.rule->signal_frame) {
        if (const FrameRule* rule = KernelSignalRule(capture_.arch(), stack, at))
          rare = {.rule = rule, .step = Step::kByRule};
      }
      const std::optional<PointerStep> by_runtime =
          rare.step == Step::kNoRule ? code_.StepOut(capture_, depth == 0, at) : std::nullopt;
      if (!by_runtime && rare.step == Step::kNoRule && sp_is_exact) {
        if (const FrameRule* rule = code_.SpareRule(address, address == pc))
          rare = CodeSite::Of(rule, capture_.arch());
      }
      if (const auto end =
              by_runtime ? EndOf(*by_runtime, at) : RareStep(rare, depth, sp_is_exact, at))
        return End(depth + 1, *end);
      if (by_runtime && !stack.Load(at.sp) && TurnToCopyOf(at.sp, depth, at)) stack = stack_;
      pc = at.pc & mask;
      sp = at.sp;
      fp = at.fp;
      address = rare.rule && rare.rule->signal_frame ? pc : pc - 1;
      // An arm64 frame record may lie anywhere in its frame.
      sp_is_exact = rare.rule || capture_.arch() != Arch::kArm64;
    }
  }

 private:
  Unwound End(size_t depth, UnwindEnd end) const { return {room_.first(depth), end}; }

  // The stack may go on elsewhere, and a recipe may have copied that part. The frames until now lie
  // in the old copy, so their registers are recovered first.
  bool TurnToCopyOf(uint64_t address, size_t depth, const Cursor& at) {
    const std::optional<Excerpt> copy = capture_.CopyAround(address);
    if (!copy || !copy->Holds(address + 7)) return false;
    CatchUp(depth, at);
    stack_ = StackCopy(copy->address, copy->bytes);
    return true;
  }

  UnwindEnd PastCopy() const {
    if (capture_.Has(ISOPROF_CAPTURE_SHORTENED)) return UnwindEnd::kRingFilling;
    return capture_.Has(ISOPROF_CAPTURE_CAPPED) ? UnwindEnd::kStackTooLarge
                                                : UnwindEnd::kOutsideCopy;
  }

  // A null return address, found by a rule, is how some systems mark the root.
  UnwindEnd AtNull(size_t depth) const {
    if (capture_.Has(ISOPROF_CAPTURE_HOLES)) return UnwindEnd::kOutsideCopy;
    return depth > 0 && room_[depth - 1].rule ? UnwindEnd::kRoot : UnwindEnd::kNotCode;
  }

  std::optional<UnwindEnd> EndOf(PointerStep step, const Cursor& at) const {
    constexpr uint64_t kLargeFrame = 1024;
    if (step == PointerStep::kCaller) return std::nullopt;
    if (step == PointerStep::kRoot) return UnwindEnd::kRoot;
    if (step == PointerStep::kParked) return UnwindEnd::kParked;
    const bool was_cut = capture_.Has(ISOPROF_CAPTURE_SHORTENED | ISOPROF_CAPTURE_CAPPED);
    const bool is_at_end = at.fp >= stack_.end() - 16 || at.sp >= stack_.end() - kLargeFrame;
    return was_cut && is_at_end ? PastCopy() : UnwindEnd::kNoRule;
  }

  // Moves `at` to the caller, or says how the stack ends.
  std::optional<UnwindEnd> RareStep(const CodeSite& site, size_t depth, bool sp_is_exact,
                                    Cursor& at) {
    if (site.step == Step::kOutermost) return UnwindEnd::kRoot;
    if (site.step == Step::kNoRule) {
      const PointerStep step = depth == 0 ? StepOutOfLeaf(capture_, stack_, code_, at)
                                          : StepOutOfCaller(capture_, stack_, code_, at);
      return EndOf(step, at);
    }
    if (!sp_is_exact && site.rule->cfa_register == names_.sp) {
      // The rule counts from sp, but also says where in the frame the record at fp lies.
      if (site.fp_offset == 0 || site.return_offset != site.fp_offset + 8)
        return UnwindEnd::kNoRule;
      at.sp = at.fp - site.fp_offset - site.cfa_offset;
    }
    return StepByRule(*site.rule, depth, at);
  }

  void CatchUp(size_t depth, const Cursor& at) {
    if (registers_depth_ == 0) registers_.SetAll(capture_.header.registers);
    for (; registers_depth_ < depth; ++registers_depth_) {
      const FrameRule* rule = room_[registers_depth_].rule;
      if (!rule) {
        registers_.ForgetAll();
        continue;
      }
      const uint64_t cfa = room_[registers_depth_ + 1].sp;
      for (const RegisterRule& saved : rule->registers)
        registers_.Set(saved.reg, stack_.Load(cfa + saved.offset));
    }
    registers_.Set(names_.sp, at.sp);
    registers_.Set(names_.fp, at.fp);
    if (capture_.arch() == Arch::kX86_64) registers_.Set(names_.return_address, at.pc);
  }

  std::optional<uint64_t> Recover(const RegisterRule& saved, uint64_t cfa) const {
    if (saved.kind == RegisterRule::Kind::kSavedAtOffset) return stack_.Load(cfa + saved.offset);
    const std::optional<uint64_t> value = Evaluate(saved.expression, registers_, stack_, cfa);
    return value && saved.kind == RegisterRule::Kind::kSavedAtExpression ? stack_.Load(*value)
                                                                         : value;
  }

  std::optional<UnwindEnd> StepByRule(const FrameRule& rule, size_t depth, Cursor& at) {
    CatchUp(depth, at);
    std::optional<uint64_t> cfa = registers_.Get(rule.cfa_register);
    if (cfa) *cfa += rule.cfa_offset;
    if (!rule.cfa_expression.empty())
      cfa = Evaluate(rule.cfa_expression, registers_, stack_, std::nullopt);
    if (!cfa) return UnwindEnd::kBadRule;

    // A call overwrites the link register, so only an interrupted function can still have it.
    const bool interrupted = room_[depth].address == at.pc;
    Registers caller = registers_;
    if (!interrupted || capture_.arch() == Arch::kX86_64)
      caller.Set(rule.return_address, std::nullopt);
    caller.Set(names_.sp, cfa);
    std::optional<uint64_t> pc = caller.Get(rule.return_address);
    for (const RegisterRule& saved : rule.registers) {
      const std::optional<uint64_t> value = Recover(saved, *cfa);
      caller.Set(saved.reg, value);
      // A signal frame may keep the pc in a column of its own, beyond the general registers.
      if (saved.reg == rule.return_address) pc = value;
    }
    const std::optional<uint64_t> sp = caller.Get(names_.sp);
    if (!pc || !sp) return *cfa > stack_.end() ? PastCopy() : UnwindEnd::kBadRule;
    if (!rule.signal_frame && !interrupted && *sp <= at.sp) return UnwindEnd::kBadRule;

    at = {*pc, *sp, caller.Get(names_.fp).value_or(at.fp)};
    registers_ = caller;
    registers_depth_ = depth + 1;
    return std::nullopt;
  }

  const Capture& capture_;
  CodeMap& code_;
  std::span<UnwoundFrame> room_;
  ArchRegisters names_;
  StackCopy stack_;
  Registers registers_;  // as they are in the frame at registers_depth_
  size_t registers_depth_ = 0;
};

}  // namespace

std::string_view TallyOf(UnwindEnd end) {
  switch (end) {
    case UnwindEnd::kRoot:
      break;
    case UnwindEnd::kDepthLimit:
      return "truncated.depth_limit";
    case UnwindEnd::kStackTooLarge:
      return "truncated.stack_too_large";
    case UnwindEnd::kRingFilling:
      return "truncated.ring_filling";
    case UnwindEnd::kOutsideCopy:
      return "truncated.outside_copy";
    case UnwindEnd::kNoRule:
      return "truncated.no_rule";
    case UnwindEnd::kBadRule:
      return "truncated.bad_rule";
    case UnwindEnd::kNotCode:
      return "truncated.not_code";
    case UnwindEnd::kForeignCpu:
      return "truncated.foreign_cpu";
    case UnwindEnd::kNotLoaded:
      return "truncated.file_not_read";
    case UnwindEnd::kChangesLost:
      return "truncated.changes_lost";
    case UnwindEnd::kParked:
      return "truncated.virtual_thread";
    case UnwindEnd::kScriptCut:
      return "truncated.script_frames";
  }
  return {};
}

Unwound Unwind(const Capture& capture, CodeMap& code, std::span<UnwoundFrame> room) {
  if (capture.arch() == Arch::kUnknown) return {{}, UnwindEnd::kForeignCpu};
  return Walk(capture, code, room).Run();
}

}  // namespace isoprof
