// A snapshot of a process's memory, with some of its words changed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "symbols/binary_bytes.h"

namespace isoprof::test {

struct Patch {
  uint64_t address;
  uint64_t word;
};

// Changes some of `words`, to values that a reader may take for pointers and sizes.
inline std::vector<Patch> Damage(const std::vector<Patch>& words, size_t most,
                                 std::mt19937_64& random) {
  const auto any = [&] { return words[random() % words.size()]; };
  std::vector<Patch> patches(1 + random() % most);
  for (Patch& patch : patches) {
    patch = any();
    const uint64_t values[] = {any().word,        random(),
                               random() << 32,    0,
                               patch.address + 1, patch.word ^ uint64_t{1} << random() % 64};
    patch.word = values[random() % std::size(values)];
  }
  return patches;
}

// With `live`, it takes each page from there when it is first read.
class PatchedMemory final : public ByteSource {
 public:
  PatchedMemory(std::map<uint64_t, std::string>& pages, std::shared_ptr<const ByteSource> live,
                std::vector<Patch> patches)
      : pages_(pages), live_(std::move(live)), patches_(std::move(patches)) {}

  Result<size_t> ReadAt(uint64_t address, std::span<char> into) const override {
    for (size_t done = 0; done < into.size();) {
      const uint64_t page = (address + done) & -kPage;
      if (std::string bytes(live_ && !pages_.contains(page) ? kPage : 0, '\0');
          !bytes.empty() && live_->ReadAt(page, bytes).ok())
        pages_[page] = std::move(bytes);
      const auto found = pages_.find(page);
      if (found == pages_.end()) return done;
      done += found->second.copy(&into[done], into.size() - done, address + done - page);
    }
    for (const Patch& patch : patches_) {
      if (patch.address + 7 - address >= into.size() + 7) continue;
      for (uint64_t byte = 0; byte < 8; ++byte) {
        if (const uint64_t at = patch.address + byte - address; at < into.size())
          into[at] = static_cast<char>(patch.word >> 8 * byte);
      }
    }
    for (size_t at = 0; patches_.empty() && into.size() <= 1024 && at < into.size(); at += 8)
      touched_.insert((address + at) & ~uint64_t{7});
    return into.size();
  }

  // The words that have been looked at closely, with their values.
  std::vector<Patch> TouchedWords() const {
    std::vector<Patch> words;
    for (const uint64_t address : touched_)
      words.push_back({address, LoadAt<uint64_t>(pages_[address & -kPage], address % kPage)});
    return words;
  }

 private:
  static constexpr uint64_t kPage = 4096;

  mutable std::set<uint64_t> touched_;
  std::map<uint64_t, std::string>& pages_;
  const std::shared_ptr<const ByteSource> live_;
  const std::vector<Patch> patches_;
};

}  // namespace isoprof::test
