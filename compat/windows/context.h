// A thread's registers, as Windows gives them, and what they tell. Calls nothing.
#pragma once

#include <windows.h>

#include "bpf/capture.h"
#include "model/arch.h"

namespace isoprof {

// Fills in arch, registers and pc. On a CPU that has no port it leaves them zero.
inline void ReadRegisters([[maybe_unused]] const CONTEXT& context,
                          [[maybe_unused]] isoprof_capture& capture) {
#ifdef _M_X64
  const uint64_t by_dwarf_number[] = {context.Rax, context.Rdx, context.Rcx, context.Rbx,
                                      context.Rsi, context.Rdi, context.Rbp, context.Rsp,
                                      context.R8,  context.R9,  context.R10, context.R11,
                                      context.R12, context.R13, context.R14, context.R15};
  for (int i = 0; i < 16; ++i) capture.registers[i] = by_dwarf_number[i];
  capture.pc = context.Rip;
  capture.arch = static_cast<uint8_t>(Arch::kX86_64);
#endif
}

// The eight bytes before a pc, and the eight from it on.
struct CodeAround {
  uint64_t before = 0;
  uint64_t at = 0;
};

// A system call's stub returns at once after `syscall`, or after `int 2e` under a hypervisor, or
// after wine's `call [0x7ffe1000]`.
constexpr bool IsInSystemCall(const CodeAround& code) {
  return (code.at & 0xff) == 0xc3 && (code.before >> 48 == 0x050f || code.before >> 48 == 0x2ecd ||
                                      code.before >> 8 == 0x7ffe10002514ff);
}

}  // namespace isoprof
