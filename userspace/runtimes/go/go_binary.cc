#include "runtimes/go/go_binary.h"

#include "base/text.h"

namespace isoprof::go {
namespace {

std::optional<FrameRule> X86RuleOf(const FunctionTable& table, const Function& function,
                                   uint64_t address) {
  constexpr ArchRegisters kNames = RegistersOf(Arch::kX86_64);
  if (function.flags & Function::kIsOutermost ||
      StartsWithAny(function.name, {"runtime.sigreturn", "_rt0_"}))
    return FrameRule{.outermost = true};
  if (function.flags & Function::kWritesSp) return std::nullopt;
  const int64_t size = table.FrameSize(function, address);
  if (size < 0 || size >= INT32_MAX - 8) return std::nullopt;
  // A signal's handler only makes it look as if these had been called.
  const bool has_no_call =
      function.name == "runtime.asyncPreempt" || function.name == "runtime.sigpanic";
  FrameRule rule{.cfa_register = kNames.sp,
                 .cfa_offset = static_cast<int32_t>(size + 8),
                 .registers = {{.reg = kNames.return_address, .offset = -8}},
                 .return_address = kNames.return_address,
                 .signal_frame = has_no_call};
  if (size != 0) rule.registers.push_back({.reg = kNames.fp, .offset = -16});
  return rule;
}

}  // namespace

std::optional<FrameRule> GoBinary::FindRule(uint64_t address) {
  const std::optional<Function> function = FunctionAt(address);
  if (function && arch() == Arch::kX86_64)
    return X86RuleOf(*program_->functions, *function, address);
  return function && function->flags & Function::kIsOutermost ? FrameRule{.outermost = true}
                                                              : file_->FindRule(address);
}

bool GoBinary::FindRuleAtHand(uint64_t address, std::optional<FrameRule>& rule) {
  const std::optional<Function> function = FunctionAt(address);
  const bool is_own =
      function && (arch() == Arch::kX86_64 || function->flags & Function::kIsOutermost);
  return is_own ? (rule = FindRule(address), true) : file_->FindRuleAtHand(address, rule);
}

std::optional<uint64_t> GoBinary::FunctionStart(uint64_t address) {
  const std::optional<Function> function = FunctionAt(address);
  return function ? function->start : file_->FunctionStart(address);
}

bool GoBinary::IsGeneratedCode(uint64_t address) const { return FunctionAt(address).has_value(); }

InferredRules GoBinary::Infer(uint64_t address) {
  const std::optional<Function> function = FunctionAt(address);
  return function ? InferredRules{.function_start = function->start} : file_->Infer(address);
}

AddressName GoBinary::Name(uint64_t address) {
  const std::optional<Function> function = FunctionAt(address);
  return function ? AddressName{program_->functions->FramesAt(*function, address, *file_), true}
                  : file_->Name(address);
}

}  // namespace isoprof::go
