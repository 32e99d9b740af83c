#include "symbols/elf/landing.h"

#include <cstring>
#include <string>
#include <vector>

namespace isoprof {

// The code is: a call that overwrites the frame; a call of the debugger's hook, just after it; the
// epilogue; "mov rsp, rcx"; and a jump to the landing pad.
bool IsLandingException(const ElfFile& file, uint64_t address) {
  constexpr size_t kLongest = 176;
  constexpr size_t kSwitchAndJump = 6;
  constexpr size_t kBetweenCalls = 32;
  constexpr int32_t kFurthestCallee = 1 << 20;
  const std::string code = file.ReadAddress(address - kLongest, 2 * kLongest);
  const size_t stack_switch = code.find("\x48\x89\xcc", kLongest - kSwitchAndJump + 1);
  if (stack_switch == std::string::npos) return false;

  std::vector<size_t> calls;
  for (size_t at = code.find('\xe8'); at != std::string::npos && at + 5 <= stack_switch;
       at = code.find('\xe8', at + 1)) {
    int32_t distance = 0;
    std::memcpy(&distance, &code[at + 1], sizeof distance);
    if (distance > -kFurthestCallee && distance < kFurthestCallee) calls.push_back(at);
  }
  if (calls.size() >= 2 && calls.back() - calls[calls.size() - 2] <= kBetweenCalls)
    calls.pop_back();
  return !calls.empty() && calls.back() <= kLongest;
}

}  // namespace isoprof
