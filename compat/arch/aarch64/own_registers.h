// Reads the registers that unwinding needs, as they are in the function that this is inlined into.
#pragma once

#include <cstdint>

#include "bpf/capture.h"
#include "model/arch.h"

namespace isoprof {

// Returns the stack pointer.
__attribute__((always_inline)) inline uint64_t ReadOwnRegisters(isoprof_capture& capture) {
  asm volatile(
      "stp x19, x20, [%1, #152]\n"
      "stp x21, x22, [%1, #168]\n"
      "stp x23, x24, [%1, #184]\n"
      "stp x25, x26, [%1, #200]\n"
      "stp x27, x28, [%1, #216]\n"
      "stp x29, x30, [%1, #232]\n"
      "mov %0, sp\n"
      "str %0, [%1, #248]\n"
      "adr %0, .\n"
      : "=&r"(capture.pc)
      : "r"(capture.registers)
      : "memory");
  capture.arch = static_cast<uint8_t>(Arch::kArm64);
  return capture.registers[31];
}

}  // namespace isoprof
