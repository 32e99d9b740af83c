// What a tick has copied of a process, to be read as if it were that process's memory.
#pragma once

#include <memory>
#include <vector>

#include "model/findings.h"
#include "runtimes/target_memory.h"

namespace isoprof {

class ExcerptSource final : public ByteSource {
 public:
  explicit ExcerptSource(std::span<const uint64_t> findings) : excerpts_(ExcerptsOf(findings)) {}

  Result<size_t> ReadAt(uint64_t address, std::span<char> into) const override {
    for (const Excerpt& excerpt : excerpts_) {
      if (excerpt.Holds(address) && excerpt.Holds(address + into.size() - 1))
        return excerpt.bytes.copy(into.data(), into.size(), address - excerpt.address);
    }
    return size_t{0};
  }

 private:
  const std::vector<Excerpt> excerpts_;
};

// `findings` must outlive the result.
inline TargetMemory MemoryOfExcerpts(std::span<const uint64_t> findings) {
  TargetMemory memory(std::make_shared<ExcerptSource>(findings));
  memory.Allow(64 << 20);
  return memory;
}

}  // namespace isoprof
