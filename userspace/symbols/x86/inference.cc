#include "symbols/x86/inference.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "model/arch.h"
#include "symbols/x86/stack_state.h"

namespace isoprof {
namespace {

using namespace std::string_view_literals;

constexpr ArchRegisters kDwarf = RegistersOf(Arch::kX86_64);
// Enough for the longest functions of a C library.
constexpr size_t kMostInstructions = 10'000;
constexpr int64_t kLargestFrame = 1 << 28;

uint8_t DwarfNumber(uint8_t reg) { return reg == kRsp ? kDwarf.sp : reg == kRbp ? kDwarf.fp : reg; }

bool IsCall(const X86Instruction& instruction) {
  return instruction.opcode == 0xe8 || (instruction.opcode == 0xff && instruction.operation() == 2);
}

bool IsIndirectJump(const X86Instruction& instruction) {
  return instruction.opcode == 0xff && instruction.operation() == 4;
}

// A jump through a global slot goes to another function, where one through a register may be a
// switch.
bool LeavesFunction(const X86Instruction& instruction) {
  return instruction.opcode == 0xc3 ||
         (IsIndirectJump(instruction) && instruction.base == X86Instruction::kRip);
}

bool EndsPath(const X86Instruction& instruction) {
  // Returns, traps, hlt and ud2.
  constexpr uint16_t kEnds[] = {0xc2, 0xc3, 0xca, 0xcb, 0xcc, 0xcf, 0xf4, 0x0f0b};
  return IsIndirectJump(instruction) || std::ranges::count(kEnds, instruction.opcode) != 0;
}

bool IsBranch(uint16_t opcode) {
  return opcode >> 4 == 0x7 || opcode >> 4 == 0x0f8 || (opcode >= 0xe0 && opcode <= 0xe3);
}

struct Path {
  uint64_t address = 0;
  StackState state;
  StackValue at_call;  // the stack pointer at the last call
};

// Visits each instruction that a path from `first` reaches, until `visit` gives a rule.
template <typename Visit>
std::optional<FrameRule> FollowPaths(const InstructionSource& read, Path first, Visit visit) {
  constexpr uint64_t kBlock = 512;
  std::unordered_map<uint64_t, std::string> blocks;
  std::unordered_set<uint64_t> seen;
  for (std::deque<Path> paths{std::move(first)}; !paths.empty(); paths.pop_front()) {
    for (Path& path = paths.front(); seen.size() < kMostInstructions;) {
      if (!seen.insert(path.address).second) break;
      const uint64_t within = path.address % kBlock;
      const auto [block, is_new] = blocks.try_emplace(path.address - within);
      if (is_new) block->second = read(block->first, kBlock + kLongestInstruction);
      const std::optional<X86Instruction> instruction = DecodeX86(
          std::string_view(block->second).substr(std::min<size_t>(within, block->second.size())));
      if (!instruction) break;
      if (std::optional<FrameRule> rule = visit(path, *instruction)) return rule;
      if (EndsPath(*instruction)) break;
      path.address += instruction->length;
      if (IsBranch(instruction->opcode)) {
        paths.push_back(path);
        paths.back().address += instruction->immediate;
      } else if (instruction->opcode == 0xe9 || instruction->opcode == 0xeb) {
        path.address += instruction->immediate;
      } else if (IsCall(*instruction)) {
        path.at_call = path.state[kRsp];
      } else {
        path.state.Apply(*instruction);
      }
    }
  }
  return std::nullopt;
}

std::optional<FrameRule> RuleWithCfa(uint8_t reg, int64_t offset) {
  if (offset < 8 || offset > kLargestFrame) return std::nullopt;
  return FrameRule{.cfa_register = DwarfNumber(reg),
                   .cfa_offset = static_cast<int32_t>(offset),
                   .registers = {{.reg = kDwarf.return_address, .offset = -8}},
                   .return_address = kDwarf.return_address};
}

// The path began at the place in question, and now returns.
std::optional<FrameRule> RuleAtReturn(const Path& path) {
  const StackState& state = path.state;
  const StackValue top = state[kRsp];
  // After a call that never returns, a path runs on into the next function, and out through that
  // one's return.
  if (!top.is_address() || top == path.at_call) return std::nullopt;
  if (state.Load(top) != StackValue{top.base, top.offset, true}) return std::nullopt;
  std::optional<FrameRule> rule = RuleWithCfa(top.base, top.offset + 8);
  if (!rule) return std::nullopt;
  for (const uint8_t reg : kPreservedRegisters) {
    const StackValue value = state[reg];
    const int64_t offset = value.offset - rule->cfa_offset;
    if (value.is_loaded && value.base == top.base && offset < 0 && offset > -kLargestFrame) {
      rule->registers.push_back({.reg = DwarfNumber(reg), .offset = static_cast<int32_t>(offset)});
    } else if (reg == kRbp && value != StackValue{kRbp}) {
      return std::nullopt;
    }
  }
  return rule;
}

// The path began at the function's start, and has come to the place in question.
std::optional<FrameRule> RuleSinceEntry(const StackState& state) {
  const uint8_t base = state[kRsp].is_address() ? kRsp : kRbp;
  if (!state[base].is_address() || state[base].base != kRsp) return std::nullopt;
  std::optional<FrameRule> rule = RuleWithCfa(base, 8 - state[base].offset);
  if (!rule) return std::nullopt;
  for (const uint8_t reg : kPreservedRegisters) {
    if (reg == kRbp && state[reg] == StackValue{reg}) continue;
    const auto save = std::ranges::find_if(state.stores(), [&](const StackState::Store& store) {
      return store.second == StackValue{reg} && store.first.base == kRsp &&
             std::abs(store.first.offset) < kLargestFrame;
    });
    if (save != state.stores().end()) {
      rule->registers.push_back(
          {.reg = DwarfNumber(reg), .offset = static_cast<int32_t>(save->first.offset - 8)});
    } else if (reg == kRbp) {
      return std::nullopt;
    }
  }
  return rule;
}

std::optional<FrameRule> Infer(const InstructionSource& read, Path first,
                               std::optional<uint64_t> function_start) {
  const uint64_t address = first.address;
  const bool is_in_call = first.at_call.is_address();
  const auto at_return = [](const Path& path, const X86Instruction& instruction) {
    return LeavesFunction(instruction) ? RuleAtReturn(path) : std::nullopt;
  };
  std::optional<FrameRule> rule = FollowPaths(read, std::move(first), at_return);
  if (rule || !function_start) return rule;
  return FollowPaths(read, {*function_start}, [&](const Path& path, const X86Instruction& next) {
    const bool is_there = is_in_call ? IsCall(next) && path.address + next.length == address
                                     : path.address == address;
    return is_there ? RuleSinceEntry(path.state) : std::nullopt;
  });
}

// Just after clone's system call, the same code runs on two stacks.
bool FollowsClone(const InstructionSource& read, uint64_t address) {
  constexpr uint64_t kReach = 48;
  const std::string before = read(address - kReach, kReach);
  const size_t call = before.rfind("\x0f\x05");
  if (call == before.npos || before.size() - call > 24) return false;
  return std::ranges::any_of(
      std::array{"\xb8\x38\0\0\0"sv, "\xb8\xb3\x01\0\0"sv, "\x31\xc0\xb0\x38"sv},
      [&](std::string_view number) { return before.find(number) < call; });
}

// "mov rax, 15; syscall" returns from a signal handler, with a ucontext_t on top of the stack.
constexpr std::string_view kSignalReturn = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv;

bool IsSignalReturn(const InstructionSource& read, uint64_t address) {
  return read(address, kSignalReturn.size()) == kSignalReturn;
}

FrameRule SignalRule() {
  FrameRule rule{
      .cfa_register = kDwarf.sp, .return_address = kDwarf.return_address, .signal_frame = true};
  int32_t offset = 40;
  for (const uint8_t reg : {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16})
    rule.registers.push_back({.reg = reg, .offset = std::exchange(offset, offset + 8)});
  return rule;
}

// The function that calls `exit(main())` never returns, and has no symbol in a stripped musl. It
// runs straight from its pushes to that call, so its start is the farthest push that does so.
std::optional<uint64_t> StartOfMainsCaller(const InstructionSource& read, uint64_t address) {
  constexpr uint64_t kReach = 64;
  if (read(address, 3) != "\x89\xc7\xe8") return std::nullopt;
  const std::string before = read(address - kReach, kReach);
  for (size_t start = 0; start < before.size(); ++start) {
    size_t at = start;
    while (const auto next = DecodeX86(std::string_view(before).substr(at))) {
      const bool jumps = IsBranch(next->opcode) || next->opcode == 0xe9 || next->opcode == 0xeb;
      if (jumps || EndsPath(*next) || (at == start && next->opcode >> 3 != 0x50 >> 3)) break;
      at += next->length;
    }
    if (at == kReach) return address - kReach + start;
  }
  return std::nullopt;
}

}  // namespace

std::optional<FrameRule> InferX86Rule(const InstructionSource& read, uint64_t address,
                                      std::optional<uint64_t> function_start) {
  if (IsSignalReturn(read, address) || IsSignalReturn(read, address - 7)) return SignalRule();
  if (FollowsClone(read, address)) return std::nullopt;
  return Infer(read, {address}, function_start);
}

std::optional<FrameRule> InferX86RuleOfCall(const InstructionSource& read, uint64_t address,
                                            std::optional<uint64_t> function_start) {
  constexpr uint64_t kLongestCall = 8;
  if (IsSignalReturn(read, address)) return SignalRule();
  if (!function_start) function_start = StartOfMainsCaller(read, address);
  const std::string before = read(address - kLongestCall, kLongestCall);
  // "xor ebp, ebp; pop rdi; call r9" starts each of musl's threads.
  if (before.ends_with("\x31\xed\x5f\x41\xff\xd1"))
    return FrameRule{.return_address = kDwarf.return_address, .outermost = true};
  for (size_t size = 2; size <= before.size(); ++size) {
    const std::optional<X86Instruction> call =
        DecodeX86(std::string_view(before).substr(before.size() - size));
    if (call && call->length == size && IsCall(*call))
      return Infer(read, {.address = address, .at_call = {kRsp}}, function_start);
  }
  return std::nullopt;
}

}  // namespace isoprof
