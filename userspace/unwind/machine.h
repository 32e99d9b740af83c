// All that the unwinder can see of a thread: the registers of one frame, and the copied stack.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "model/arch.h"

namespace isoprof {

// The registers that every step keeps up to date.
struct Cursor {
  uint64_t pc = 0;
  uint64_t sp = 0;
  uint64_t fp = 0;
};

// How a step out of code without a rule ends.
enum class PointerStep {
  kCaller,
  kRoot,
  kRefused,
  kParked,  // the runtime has moved the callers to its heap
};

class Registers {
 public:
  std::optional<uint64_t> Get(uint64_t reg) const {
    if (reg >= kRegisterCount || !(known_ >> reg & 1)) return std::nullopt;
    return values_[reg];
  }
  void Set(unsigned reg, std::optional<uint64_t> value) {
    if (reg >= kRegisterCount) return;
    values_[reg] = value.value_or(0);
    known_ = value ? known_ | 1U << reg : known_ & ~(1U << reg);
  }
  void SetAll(const uint64_t (&values)[kRegisterCount]) {
    std::memcpy(values_.data(), values, sizeof values);
    known_ = ~0U;
  }
  void ForgetAll() { known_ = 0; }

 private:
  std::array<uint64_t, kRegisterCount> values_;
  uint32_t known_ = 0;
};

class StackCopy {
 public:
  StackCopy(uint64_t address, std::span<const char> bytes)
      : address_(address),
        bytes_(bytes.data()),
        words_end_(bytes.size() < 8 ? 0 : bytes.size() - 7) {}

  uint64_t end() const { return address_ + words_end_ + 7; }

  bool Load(uint64_t address, uint64_t& value) const {
    if (address - address_ >= words_end_) return false;
    std::memcpy(&value, bytes_ + (address - address_), sizeof value);
    return true;
  }
  std::optional<uint64_t> Load(uint64_t address) const {
    uint64_t value = 0;
    return Load(address, value) ? std::optional(value) : std::nullopt;
  }

 private:
  uint64_t address_;
  const char* bytes_;
  uint64_t words_end_;  // the first offset at which no whole word starts
};

}  // namespace isoprof
