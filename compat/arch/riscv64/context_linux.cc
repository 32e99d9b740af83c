#include <ucontext.h>

#include <cerrno>

#include "compat/signal_safe.h"
#include "model/arch.h"

namespace isoprof::signal_safe {

uint64_t ReadContext(const void* context, isoprof_capture& capture) {
  // The place of x0, which is always zero, holds pc.
  const auto& registers = static_cast<const ucontext_t*>(context)->uc_mcontext.__gregs;
  for (size_t i = 1; i < 32; ++i) capture.registers[i] = registers[i];
  capture.pc = registers[0];
  capture.arch = static_cast<uint8_t>(Arch::kRiscv64);
  return registers[2];
}

bool WasBlocked(const isoprof_capture& capture, uint32_t before) {
  constexpr uint32_t kEcall = 0x73;
  uint32_t next = 0;
  __builtin_memcpy(&next, capture.code, sizeof next);
  return next == kEcall ||
         (before == kEcall && capture.registers[10] == static_cast<uint64_t>(-EINTR));
}

}  // namespace isoprof::signal_safe
