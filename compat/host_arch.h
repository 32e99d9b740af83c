// The CPU that this program was built for.
#pragma once

#include "model/arch.h"

namespace isoprof {

constexpr Arch HostArch() {
#if defined(__x86_64__) || defined(_M_X64)
  return Arch::kX86_64;
#elif defined(__aarch64__) || defined(_M_ARM64)
  return Arch::kArm64;
#elif defined(__riscv) && __riscv_xlen == 64
  return Arch::kRiscv64;
#else
  return Arch::kUnknown;
#endif
}

// Of a user address on arm64. Pointer authentication takes the bits above.
#ifdef __APPLE__
constexpr int kArm64AddressBits = 47;
#else
constexpr int kArm64AddressBits = 48;
#endif

}  // namespace isoprof
