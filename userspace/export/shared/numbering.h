// Numbers the distinct tuples of ids that it is shown, from 0. It is asked once for each sample.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <utility>

namespace isoprof {

template <size_t kSize>
class Numbering {
 public:
  using Ids = std::array<uint32_t, kSize>;

  // The number, and whether it is new.
  std::pair<uint32_t, bool> Of(const Ids& ids) {
    const auto [entry, is_new] = numbers_.try_emplace(ids, static_cast<uint32_t>(numbers_.size()));
    return {entry->second, is_new};
  }

 private:
  struct Hash {
    size_t operator()(const Ids& ids) const noexcept {
      uint64_t mixed = 0;
      for (const uint32_t id : ids) mixed = (mixed + id) * 0x9e3779b97f4a7c15U;
      return static_cast<size_t>(mixed >> 32);
    }
  };

  std::unordered_map<Ids, uint32_t, Hash> numbers_;
};

}  // namespace isoprof
