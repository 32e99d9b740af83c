// Bytes that are only appended to, in memory or in parts of other stores. A copy shares them, and
// another thread may read it.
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
    Append(std::make_shared<const MemoryBytes>(std::string(bytes)), 0, bytes.size());
    return {};
  }

  // Appends the `length` bytes that `holder` has at `offset`.
  void Append(std::shared_ptr<const ByteSource> holder, uint64_t offset, uint64_t length) {
    parts_.push_back({size(), size() + length, std::move(holder), offset});
  }

  Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const override {
    size_t filled = 0;
    auto part = std::partition_point(parts_.begin(), parts_.end(),
                                     [&](const Part& other) { return other.end <= offset; });
    for (; part != parts_.end() && filled < into.size(); ++part) {
      const uint64_t at = offset + filled;
      const size_t wanted = std::min<uint64_t>(into.size() - filled, part->end - at);
      ISOPROF_ASSIGN(const size_t got, part->holder->ReadAt(part->offset + (at - part->begin),
                                                            into.subspan(filled, wanted)));
      if (got < wanted) return Error{"cannot read the window: its temporary file was cut short"};
      filled += got;
    }
    return filled;
  }

  uint64_t size() const { return parts_.empty() ? 0 : parts_.back().end; }

 private:
  struct Part {
    uint64_t begin;
    uint64_t end;
    std::shared_ptr<const ByteSource> holder;
    uint64_t offset;  // in the holder
  };
  std::vector<Part> parts_;
};

}  // namespace isoprof
