#include <sys/ucontext.h>

#include "compat/macos/interrupted_call.h"
#include "compat/signal_safe.h"
#include "model/arch.h"

namespace isoprof::signal_safe {

uint64_t ReadContext(const void* context, isoprof_capture& capture) {
  constexpr uint64_t kRedZone = 128;
  const auto& state = static_cast<const ucontext_t*>(context)->uc_mcontext->__ss;
  for (size_t i = 0; i < 29; ++i) capture.registers[i] = state.__x[i];
  capture.registers[29] = __darwin_arm_thread_state64_get_fp(state);
  capture.registers[30] = __darwin_arm_thread_state64_get_lr(state);
  capture.registers[31] = __darwin_arm_thread_state64_get_sp(state);
  capture.pc = __darwin_arm_thread_state64_get_pc(state);
  capture.arch = static_cast<uint8_t>(Arch::kArm64);
  return capture.registers[31] - kRedZone;
}

bool WasBlocked(const isoprof_capture& capture, uint32_t before) {
  constexpr uint32_t kSvc = 0xd4001001;  // svc #0x80
  uint32_t next = 0;
  __builtin_memcpy(&next, capture.code, sizeof next);
  return next == kSvc || (before == kSvc && MeansInterrupted(capture.registers[0]));
}

}  // namespace isoprof::signal_safe
