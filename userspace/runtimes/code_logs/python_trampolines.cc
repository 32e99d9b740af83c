#include "runtimes/code_logs/python_trampolines.h"

#include "compat/host_arch.h"
#include "model/arch.h"

namespace isoprof {
namespace {

// "sub rsp, 8; call rcx; add rsp, 8; ret". The one with a frame pointer has 8 or 12 bytes.
constexpr uint64_t kFramelessSize = 11;
constexpr uint64_t kEndbrSize = 4;

std::shared_ptr<const std::vector<CodeRule>> FramelessRules(uint32_t start) {
  constexpr ArchRegisters kNames = RegistersOf(Arch::kX86_64);
  const auto rule = [&](int32_t cfa_offset) {
    return FrameRule{.cfa_register = kNames.sp,
                     .cfa_offset = cfa_offset,
                     .registers = {{.reg = kNames.return_address, .offset = -8}},
                     .return_address = kNames.return_address};
  };
  return std::make_shared<std::vector<CodeRule>>(
      std::vector<CodeRule>{{0, rule(8)}, {start + 4, rule(16)}, {start + 10, rule(8)}});
}

}  // namespace

void PythonTrampolines::Complete(LoggedCode& code) {
  if (HostArch() != Arch::kX86_64 || !code.name.starts_with("py::")) return;
  if (code.size != kFramelessSize && code.size != kFramelessSize + kEndbrSize) return;
  if (!last_rules_) last_rules_ = FramelessRules(static_cast<uint32_t>(code.size - kFramelessSize));
  code.rules = last_rules_;
  if (const uint64_t step = code.start - last_start_; stride_ == 0 || step < stride_)
    stride_ = step;
  last_start_ = code.start;
}

const FrameRule* PythonTrampolines::RuleOfUnlogged(uint64_t address) const {
  constexpr uint64_t kArenaSize = 64 << 10;
  if (stride_ == 0 || address - last_start_ >= kArenaSize) return nullptr;
  return RuleAtOffset(*last_rules_, (address - last_start_) % stride_);
}

}  // namespace isoprof
