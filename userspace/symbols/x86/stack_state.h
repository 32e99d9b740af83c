// What a path of x86-64 instructions has done to the stack pointer and to the registers that a
// function must preserve, in terms of the values that they had at the path's start.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "symbols/x86/instruction.h"

namespace isoprof {

constexpr uint8_t kRsp = 4;
constexpr uint8_t kRbp = 5;
constexpr uint8_t kPreservedRegisters[] = {3, kRbp, 12, 13, 14, 15};

// A register's first value plus an offset, or the word that first lay at that address.
struct StackValue {
  uint8_t base = X86Instruction::kNone;  // unknown
  int64_t offset = 0;
  bool is_loaded = false;

  bool is_address() const { return base != X86Instruction::kNone && !is_loaded; }
  StackValue Plus(int64_t more) const {
    return is_address() ? StackValue{base, offset + more} : StackValue();
  }
  bool operator==(const StackValue&) const = default;
};

// It follows rsp and rbp through all that compilers do to them. Of the other registers it sees only
// the saving and restoring, which is enough, since nothing else may change them for the caller.
class StackState {
 public:
  using Store = std::pair<StackValue, StackValue>;  // an address, and what was put there

  StackState();

  // For an instruction that goes on to the next one.
  void Apply(const X86Instruction& instruction);

  StackValue operator[](uint8_t reg) const { return registers_[reg]; }
  const std::vector<Store>& stores() const { return stores_; }  // the oldest first
  StackValue Load(StackValue address) const;

 private:
  StackValue ValueOf(uint8_t reg) const;
  void Push(StackValue value);
  StackValue Pop();
  void Put(StackValue address, StackValue value);
  bool ApplyMove(const X86Instruction& instruction);

  std::array<StackValue, 16> registers_;
  std::vector<Store> stores_;
};

}  // namespace isoprof
