// Tells an errand whether a thread still lives. The next worker mostly gets the addresses of the
// last, and numbers its functions alike, so no fingerprint tells their heaps apart.
#pragma once

#include <cstdint>

#include "model/arch.h"
#include "runtimes/target_memory.h"

namespace isoprof::v8 {

// The C library keeps a thread's id near its thread pointer, and that word changes when it exits.
class LifeSign {
 public:
  // It always holds, as for the main thread.
  LifeSign() = default;
  static LifeSign Gone() { return {0, UINT32_MAX}; }
  static LifeSign Find(TargetMemory& memory, Arch arch, uint64_t thread_pointer,
                       uint32_t local_tid);

  bool is_gone() const { return tid_ != 0 && address_ == 0; }
  // It sets the allowance of `memory`.
  bool Holds(TargetMemory& memory) const;

 private:
  LifeSign(uint64_t address, uint32_t tid) : address_(address), tid_(tid) {}

  uint64_t address_ = 0;
  uint32_t tid_ = 0;
};

}  // namespace isoprof::v8
