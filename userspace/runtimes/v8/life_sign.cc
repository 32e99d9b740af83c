#include "runtimes/v8/life_sign.h"

#include <algorithm>
#include <array>

namespace isoprof::v8 {

// The library's record of a thread lies above the thread pointer on x86-64, and below it on arm64.
LifeSign LifeSign::Find(TargetMemory& memory, Arch arch, uint64_t thread_pointer,
                        uint32_t local_tid) {
  constexpr uint64_t kFurthest = 2048;
  std::array<uint32_t, 16> piece{};
  for (uint64_t distance = 0; distance < kFurthest; distance += sizeof piece) {
    const uint64_t start = arch == Arch::kX86_64 ? thread_pointer + distance
                                                 : thread_pointer - distance - sizeof piece;
    if (!memory.Read(start, {reinterpret_cast<char*>(piece.data()), sizeof piece})) break;
    const auto index = static_cast<size_t>(std::ranges::find(piece, local_tid) - piece.begin());
    if (index != piece.size()) return {start + index * sizeof local_tid, local_tid};
  }
  return Gone();
}

bool LifeSign::Holds(TargetMemory& memory) const {
  memory.Allow(1 << 16);
  return tid_ == 0 || memory.Load<uint32_t>(address_) == tid_;
}

}  // namespace isoprof::v8
