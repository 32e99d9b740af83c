#include <sys/ucontext.h>

#include "compat/macos/interrupted_call.h"
#include "compat/signal_safe.h"
#include "model/arch.h"

namespace isoprof::signal_safe {

uint64_t ReadContext(const void* context, isoprof_capture& capture) {
  constexpr uint64_t kRedZone = 128;
  const auto& state = static_cast<const ucontext_t*>(context)->uc_mcontext->__ss;
  const uint64_t in_dwarf_order[] = {
      state.__rax, state.__rdx, state.__rcx, state.__rbx, state.__rsi, state.__rdi,
      state.__rbp, state.__rsp, state.__r8,  state.__r9,  state.__r10, state.__r11,
      state.__r12, state.__r13, state.__r14, state.__r15, state.__rip};
  CopyWords(capture.registers, reinterpret_cast<uint64_t>(in_dwarf_order), sizeof in_dwarf_order);
  capture.pc = state.__rip;
  capture.arch = static_cast<uint8_t>(Arch::kX86_64);
  return state.__rsp - kRedZone;
}

bool WasBlocked(const isoprof_capture& capture, uint32_t before) {
  constexpr uint16_t kSyscall = 0x050f;
  uint16_t next = 0;
  __builtin_memcpy(&next, capture.code, sizeof next);
  return next == kSyscall || (before >> 16 == kSyscall && MeansInterrupted(capture.registers[0]));
}

}  // namespace isoprof::signal_safe
