// Where bytes go to and come from. The formats see only these, so they need no operating system.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace isoprof {

// Unbuffered: what Write accepted survives a crash of this process, so write in large pieces.
class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual Status Write(std::string_view bytes) = 0;
};

class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // Returns how much of `into` it filled, which is all of it unless the data ends first.
  virtual Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const = 0;
};

// Gives fewer bytes where the data ends, and none if the read fails.
inline std::string ReadPart(const ByteSource& file, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  const Result<size_t> count = file.ReadAt(offset, bytes);
  bytes.resize(count.ok() ? *count : 0);
  return bytes;
}

// Appends, and reads back what was appended.
class ByteStore : public ByteSink, public ByteSource {
 public:
  // About how much more it could take.
  virtual uint64_t Room() const { return UINT64_MAX; }
};

// Makes a temporary store, for work that must not be held in memory.
using ScratchFactory = std::function<Result<std::unique_ptr<ByteStore>>()>;

class MemoryBytes final : public ByteStore {
 public:
  explicit MemoryBytes(std::string bytes = {}) : bytes_(std::move(bytes)) {}

  Status Write(std::string_view bytes) override {
    bytes_ += bytes;
    return {};
  }
  Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const override {
    return offset < bytes_.size() ? bytes_.copy(into.data(), into.size(), offset) : 0;
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace isoprof
