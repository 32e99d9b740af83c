// The CPUs whose stacks can be unwound, and their registers in DWARF numbering.
#pragma once

#include <cstdint>

namespace isoprof {

// The values are those of isoprof_capture::arch.
// NOLINTNEXTLINE(readability-identifier-naming)
enum class Arch : uint8_t { kUnknown = 0, kX86_64 = 1, kArm64 = 2, kRiscv64 = 3 };

constexpr unsigned kRegisterCount = 32;

struct ArchRegisters {
  uint8_t sp;
  uint8_t fp;
  uint8_t return_address;  // the link register; on x86-64, DWARF's column for the return address
};

constexpr ArchRegisters RegistersOf(Arch arch) {
  switch (arch) {
    case Arch::kArm64:
      return {31, 29, 30};
    case Arch::kRiscv64:
      return {2, 8, 1};
    default:
      return {7, 6, 16};
  }
}

}  // namespace isoprof
