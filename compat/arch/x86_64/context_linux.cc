#include <ucontext.h>

#include <cerrno>

#include "compat/signal_safe.h"
#include "model/arch.h"

namespace isoprof::signal_safe {

uint64_t ReadContext(const void* context, isoprof_capture& capture) {
  static constexpr uint8_t kByDwarfNumber[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                               REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                               REG_R12, REG_R13, REG_R14, REG_R15};
  constexpr uint64_t kRedZone = 128;
  const greg_t* registers = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs;
  for (size_t i = 0; i < sizeof kByDwarfNumber; ++i)
    capture.registers[i] = registers[kByDwarfNumber[i]];
  capture.pc = registers[REG_RIP];
  capture.arch = static_cast<uint8_t>(Arch::kX86_64);
  return registers[REG_RSP] - kRedZone;
}

// `syscall` leaves its return address in rcx. A call that is to be restarted has pc two bytes back.
bool WasBlocked(const isoprof_capture& capture, uint32_t) {
  const uint64_t rcx = capture.registers[2];
  return rcx == capture.pc + 2 ||
         (rcx == capture.pc && capture.registers[0] == static_cast<uint64_t>(-EINTR));
}

}  // namespace isoprof::signal_safe
