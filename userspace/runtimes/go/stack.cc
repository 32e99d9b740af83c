#include "runtimes/go/stack.h"

namespace isoprof::go {
namespace {

std::optional<uint64_t> LoadFromStacks(const Capture& capture, uint64_t address) {
  const std::optional<Excerpt> copy = capture.CopyAround(address);
  return copy ? StackCopy(copy->address, copy->bytes).Load(address) : std::nullopt;
}

// `top` is where the frame has its return address.
PointerStep ReturnFrom(const Capture& capture, uint64_t top, bool has_record, Cursor& at) {
  const std::optional<uint64_t> pc = LoadFromStacks(capture, top);
  if (!pc) return PointerStep::kRefused;
  at = {*pc, top + 8, has_record ? LoadFromStacks(capture, top - 8).value_or(0) : at.fp};
  return PointerStep::kCaller;
}

}  // namespace

PointerStep StepOutOfSwitch(const Program& program, uint64_t bias, const Function& function,
                            const Capture& capture, const Tick& tick, bool is_leaf, Cursor& at) {
  constexpr uint64_t kPrologueBytes = 4;
  const FunctionTable& table = *program.functions;
  const uint64_t address = at.pc - bias - !is_leaf;
  const int64_t size = table.FrameSize(function, address);
  const std::string_view name = function.name;
  if (size < 0) return PointerStep::kRefused;
  const auto return_in_place = [&] { return ReturnFrom(capture, at.sp + size, size != 0, at); };
  const auto is_start = [&](uint64_t pc) {
    const std::optional<Function> found = table.Find(pc - bias);
    return found && found->start == pc - bias;
  };
  const auto resume = [&](uint64_t sp) {
    // A goroutine that has not begun stands at its function's first instruction.
    at = {tick.saved_pc + is_start(tick.saved_pc), sp, at.fp};
    return PointerStep::kCaller;
  };
  const bool is_on_goroutine = tick.IsOnGoroutine(at.sp);
  // It has a frame on both stacks. That on the thread's leads to the callers in C.
  if (name == "runtime.cgocallback") {
    if (!is_on_goroutine) {
      const PointerStep step = return_in_place();
      // Only the goroutine's frame returns to a function's start. So the capture has no findings,
      // as in a process's first moments, and with them it lacks the callers in C.
      return is_start(at.pc) ? PointerStep::kRefused : step;
    }
    if (!is_leaf && !tick.IsOnGoroutine(at.fp) &&
        ReturnFrom(capture, at.fp + 8, true, at) == PointerStep::kCaller)
      return PointerStep::kCaller;
    // It stands under the place where the goroutine left for C, as if that had called it.
    const PointerStep step = return_in_place();
    at.pc += step == PointerStep::kCaller;
    return step;
  }
  if (name == "gogo") return is_on_goroutine ? resume(at.sp) : return_in_place();
  const bool realigns =
      name == "runtime.nanotime1" || name == "time.now" || name == "runtime.vgetrandom1";
  if (is_leaf && (address - function.start < kPrologueBytes || (is_on_goroutine && !realigns)))
    return return_in_place();
  // The scheduler works for no goroutine, and a new thread has no caller.
  if (name == "runtime.mcall") return PointerStep::kRoot;
  if (name == "runtime.clone")
    return is_leaf && capture.header.registers[0] != 0 ? return_in_place() : PointerStep::kRoot;
  if (name == "runtime.morestack")
    return tick.IsOnGoroutine(tick.saved_sp) ? resume(tick.saved_sp) : PointerStep::kRoot;

  if (name == "runtime.asmcgocall" && !is_leaf) {
    // A callback may have moved the goroutine's stack, so this saves how deep in that it was.
    const uint64_t slot = at.sp + (program.minor <= 21 ? 40 : 0);
    const uint64_t depth = LoadFromStacks(capture, slot).value_or(0);
    const std::optional<uint64_t> caller = LoadFromStacks(capture, slot + 8);
    // Without a goroutine, it is the sp itself.
    if (caller == 0U) return ReturnFrom(capture, depth + size, size != 0, at);
    if (caller == tick.goroutine && tick.IsOnGoroutine(tick.high - depth - 1))
      return ReturnFrom(capture, tick.high - depth + size, size != 0, at);
  }
  // The others keep a frame pointer, but for two in Go 1.20. It is stale if the stack has moved.
  if (size != 0 && ReturnFrom(capture, at.fp + 8, true, at) == PointerStep::kCaller)
    return PointerStep::kCaller;
  const std::optional<Function> saved = table.Find(tick.saved_pc - bias);
  if (saved && saved->name == "runtime.systemstack_switch" && tick.IsOnGoroutine(tick.saved_sp))
    return ReturnFrom(capture, tick.saved_sp + size, size != 0, at);
  return is_leaf && size == 0 ? return_in_place() : PointerStep::kRefused;
}

}  // namespace isoprof::go
