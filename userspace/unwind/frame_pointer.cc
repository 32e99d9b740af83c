#include "unwind/frame_pointer.h"

#include <optional>
#include <string_view>

namespace isoprof {
namespace {

bool ReturnsToCode(CodeMap& code, uint64_t address) {
  return code.At(address - 1).step != CodeSite::Step::kNotCode;
}

PointerStep StepByFramePointer(const Capture& capture, const StackCopy& stack, Cursor& at) {
  const uint64_t record = capture.arch() == Arch::kRiscv64 ? at.fp - 16 : at.fp;
  Cursor caller{.sp = record + 16};
  if (record % 8 != 0 || record < at.sp || !stack.Load(record, caller.fp) ||
      !stack.Load(record + 8, caller.pc)) {
    return PointerStep::kRefused;
  }
  caller.pc &= CodeAddressMask(capture.arch());
  if (caller.pc != 0) {
    at = caller;
    return PointerStep::kCaller;
  }
  // A record of zeros ends a chain, but junk can point at zeros too: believe it only at the top.
  constexpr uint64_t kTopBytes = 512;
  constexpr uint32_t kDoubts =
      ISOPROF_CAPTURE_CAPPED | ISOPROF_CAPTURE_SHORTENED | ISOPROF_CAPTURE_HOLES;
  const bool at_top = capture.Has(ISOPROF_CAPTURE_TOP_KNOWN) && !capture.Has(kDoubts) &&
                      stack.end() - record <= kTopBytes;
  return caller.fp == 0 && at_top ? PointerStep::kRoot : PointerStep::kRefused;
}

// If the function has built no frame record, the one at fp is an older function's, and the true
// return address lies before it.
bool MaySkipCaller(const StackCopy& stack, CodeMap& code, uint64_t address, const Cursor& at) {
  constexpr uint64_t kLargestFrame = 64 << 10;
  if (!code.MayLackFramePointer(address)) return false;
  if (at.fp - at.sp > kLargestFrame) return true;
  for (uint64_t slot = at.sp; slot < at.fp; slot += 8) {
    if (const std::optional<uint64_t> word = stack.Load(slot); word && ReturnsToCode(code, *word))
      return true;
  }
  return false;
}

// For a function whose return address is `words` below the top of an x86-64 stack.
PointerStep PopReturn(const StackCopy& stack, uint64_t words, Cursor& at) {
  if (!stack.Load(at.sp + 8 * words, at.pc)) return PointerStep::kRefused;
  at.sp += 8 * words + 8;
  return PointerStep::kCaller;
}

// A JIT's function does not clear its frame. So a slot that it has yet to use may hold the return
// address of an earlier call: into any tier of the function itself, or into a stub of the runtime.
bool MayBeLeftOver(CodeMap& code, uint64_t pc, uint64_t word) {
  if (code.At(pc).place) return false;
  return code.At(word).place || code.IsSameFunction(word, pc);
}

PointerStep StepOutOfX86Leaf(const Capture& capture, const StackCopy& stack, CodeMap& code,
                             Cursor& at) {
  const std::string_view next(reinterpret_cast<const char*>(capture.header.code),
                              sizeof capture.header.code);
  // "test rax, rax; jl": glibc's clone has no rule after its system call, where the child starts.
  if (next.starts_with("\x48\x85\xc0\x7c")) {
    return capture.header.registers[0] == 0 ? PointerStep::kRoot : PopReturn(stack, 0, at);
  }
  const auto sets_fp = [&](size_t from) {  // mov rbp, rsp
    return next.substr(from, 3) == "\x48\x89\xe5" || next.substr(from, 3) == "\x48\x8b\xec";
  };
  const bool at_entry = (next[0] == '\x55' && sets_fp(1)) ||
                        next.starts_with("\xf3\x0f\x1e\xfa\x55") ||
                        code.FunctionStart(at.pc) == at.pc;
  const bool at_return = next[0] == '\xc3' || next[0] == '\xc2';
  if (at_entry || at_return) return PopReturn(stack, 0, at);
  if (sets_fp(0)) return PopReturn(stack, 1, at);
  // A runtime's stubs and bytecode handlers run in their caller's frame.
  const std::optional<uint64_t> top = stack.Load(at.sp);
  if (top && at.sp < at.fp && code.IsInsideGeneratedFunction(*top) &&
      !MayBeLeftOver(code, at.pc, *top))
    return PopReturn(stack, 0, at);
  if (MaySkipCaller(stack, code, at.pc, at)) return PointerStep::kRefused;

  Cursor caller = at;
  const PointerStep step = StepByFramePointer(capture, stack, caller);
  if (step == PointerStep::kRoot ||
      (step == PointerStep::kCaller && ReturnsToCode(code, caller.pc))) {
    at = caller;
    return step;
  }
  return PointerStep::kRefused;
}

// On arm64 and riscv64 the link register holds the caller until the function calls something.
// From then on it points into the function itself, and the frame record has the caller.
PointerStep StepOutOfLinkedLeaf(const Capture& capture, const StackCopy& stack, CodeMap& code,
                                Cursor& at) {
  const uint64_t link = capture.header.registers[RegistersOf(capture.arch()).return_address] &
                        CodeAddressMask(capture.arch());
  Cursor caller = at;
  const PointerStep step = StepByFramePointer(capture, stack, caller);
  if (capture.arch() == Arch::kRiscv64 && step == PointerStep::kCaller &&
      stack.Load(caller.pc - 8)) {
    // A gcc leaf saves only the frame pointer, where the return address would be.
    at = {link, caller.sp, caller.pc};
    return PointerStep::kCaller;
  }
  const std::optional<uint64_t> function = code.FunctionStart(at.pc);
  const bool has_record = step == PointerStep::kCaller && caller.pc == link;
  if (function && !has_record && ReturnsToCode(code, link) &&
      code.FunctionStart(link - 1) != function) {
    at.pc = link;
    return PointerStep::kCaller;
  }
  if (!function && !has_record && code.MayLackFramePointer(at.pc)) return PointerStep::kRefused;
  at = caller;
  return step;
}

}  // namespace

PointerStep StepOutOfCaller(const Capture& capture, const StackCopy& stack, CodeMap& code,
                            Cursor& at) {
  if (capture.arch() == Arch::kX86_64 && MaySkipCaller(stack, code, at.pc - 1, at))
    return PointerStep::kRefused;
  return StepByFramePointer(capture, stack, at);
}

PointerStep StepOutOfLeaf(const Capture& capture, const StackCopy& stack, CodeMap& code,
                          Cursor& at) {
  return capture.arch() == Arch::kX86_64 ? StepOutOfX86Leaf(capture, stack, code, at)
                                         : StepOutOfLinkedLeaf(capture, stack, code, at);
}

}  // namespace isoprof
