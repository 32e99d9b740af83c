// Reads the registers that unwinding needs, as they are in the function that this is inlined into.
#pragma once

#include <cstdint>

#include "bpf/capture.h"
#include "model/arch.h"

namespace isoprof {

// Returns the stack pointer.
__attribute__((always_inline)) inline uint64_t ReadOwnRegisters(isoprof_capture& capture) {
  asm volatile(
      "movq %%rbx, 24(%1)\n"
      "movq %%rbp, 48(%1)\n"
      "movq %%rsp, 56(%1)\n"
      "movq %%r12, 96(%1)\n"
      "movq %%r13, 104(%1)\n"
      "movq %%r14, 112(%1)\n"
      "movq %%r15, 120(%1)\n"
      "leaq 0(%%rip), %0\n"
      : "=&r"(capture.pc)
      : "r"(capture.registers)
      : "memory");
  capture.arch = static_cast<uint8_t>(Arch::kX86_64);
  return capture.registers[7];
}

}  // namespace isoprof
