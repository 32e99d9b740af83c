// Bytes in memory that are only appended to. A copy shares them, and another thread may read it.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace isoprof {

class SharedBytes final : public ByteStore {
 public:
  Status Write(std::string_view bytes) override {
    parts_.push_back({size() + bytes.size(), std::make_shared<const std::string>(bytes)});
    return {};
  }

  Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const override {
    size_t filled = 0;
    auto part = std::partition_point(parts_.begin(), parts_.end(),
                                     [&](const Part& other) { return other.end <= offset; });
    for (; part != parts_.end() && filled < into.size(); ++part) {
      const uint64_t begin = part->end - part->bytes->size();
      filled +=
          part->bytes->copy(into.data() + filled, into.size() - filled, offset + filled - begin);
    }
    return filled;
  }

  uint64_t size() const { return parts_.empty() ? 0 : parts_.back().end; }

 private:
  struct Part {
    uint64_t end;
    std::shared_ptr<const std::string> bytes;
  };
  std::vector<Part> parts_;
};

}  // namespace isoprof
