#include "unwind/signal_frame.h"

namespace isoprof {
namespace {

// Offsets in rt_sigframe, which is a siginfo_t and then a ucontext_t on both CPUs.
constexpr uint64_t kContextLink = 136;
constexpr uint64_t kMachineContext = 304;
constexpr uint64_t kSmallestFrame = kMachineContext + 8 * kRegisterCount;

// The pc has no DWARF number of its own among the general registers.
constexpr uint8_t kPcColumn = kRegisterCount;

// arm64 saves the fault address, x0 to x30, sp and pc; riscv64 saves pc and x1 to x31.
constexpr uint64_t SavedAt(Arch arch, unsigned reg) {
  return kMachineContext + 8 * (arch == Arch::kArm64 ? reg + 1 : reg % kPcColumn);
}

FrameRule MakeRule(Arch arch) {
  constexpr uint8_t kOpBreg0 = 0x70;
  constexpr uint8_t kOpDeref = 0x06;
  const uint8_t sp = RegistersOf(arch).sp;
  const auto place = [&](unsigned reg) {
    return ExpressionOp{static_cast<uint8_t>(kOpBreg0 + sp), SavedAt(arch, reg)};
  };
  FrameRule rule{
      .cfa_expression = {place(sp), {kOpDeref}}, .return_address = kPcColumn, .signal_frame = true};
  for (uint8_t reg = arch == Arch::kArm64 ? 0 : 1; reg <= kPcColumn; ++reg)
    rule.registers.push_back({reg, RegisterRule::Kind::kSavedAtExpression, 0, {place(reg)}});
  return rule;
}

// Dead signal frames litter the stack, so this one must also agree with the live frame pointer.
bool IsSignalFrame(Arch arch, const StackCopy& stack, const Cursor& at) {
  const auto saved = [&](unsigned reg) { return stack.Load(at.sp + SavedAt(arch, reg)); };
  const ArchRegisters names = RegistersOf(arch);
  if (stack.Load(at.sp + kContextLink) != 0U || !saved(kPcColumn)) return false;
  if (arch == Arch::kRiscv64) {
    constexpr uint32_t kLastSignal = 64;
    const auto signal = static_cast<uint32_t>(stack.Load(at.sp).value_or(0));
    return signal - 1 < kLastSignal && saved(names.fp) == at.fp && saved(kPcColumn) != 0U &&
           *saved(names.sp) - at.sp >= kSmallestFrame;
  }
  // The vector registers come next, under their magic number and size. Above the frame the kernel
  // builds a frame record.
  constexpr uint64_t kVectorsAt = 592;
  constexpr uint64_t kVectorsHeader = 0x210'46508001;
  return stack.Load(at.sp + kVectorsAt) == kVectorsHeader && at.fp >= at.sp + kSmallestFrame &&
         stack.Load(at.fp) == saved(names.fp) &&
         stack.Load(at.fp + 8) == saved(names.return_address);
}

}  // namespace

const FrameRule* KernelSignalRule(Arch arch, const StackCopy& stack, const Cursor& at) {
  if (arch == Arch::kX86_64 || !IsSignalFrame(arch, stack, at)) return nullptr;
  // Never freed: a recorder may still run while the process exits.
  static const auto* const rules =
      new FrameRule[2]{MakeRule(Arch::kArm64), MakeRule(Arch::kRiscv64)};
  return &rules[arch == Arch::kRiscv64];
}

}  // namespace isoprof
