#include <ucontext.h>

#include <cerrno>

#include "compat/signal_safe.h"
#include "model/arch.h"

namespace isoprof::signal_safe {

uint64_t ReadContext(const void* context, isoprof_capture& capture) {
  const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
  for (size_t i = 0; i < 31; ++i) capture.registers[i] = machine.regs[i];
  capture.pc = machine.pc;
  capture.arch = static_cast<uint8_t>(Arch::kArm64);
  return capture.registers[31] = machine.sp;
}

bool WasBlocked(const isoprof_capture& capture, uint32_t before) {
  constexpr uint32_t kSvc = 0xd4000001;
  uint32_t next = 0;
  __builtin_memcpy(&next, capture.code, sizeof next);
  return next == kSvc || (before == kSvc && capture.registers[0] == static_cast<uint64_t>(-EINTR));
}

}  // namespace isoprof::signal_safe
