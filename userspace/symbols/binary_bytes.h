// The bytes of an untrusted file or image, with every read bounded. Files are read, never mapped,
// so one that shrinks gives failed reads instead of SIGBUS.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "compat/file.h"

namespace isoprof {

// A section or table larger than this, on disk or decompressed, counts as absent.
constexpr uint64_t kMaxSectionSize = uint64_t{1} << 30;

// Copies share the file or image, and any thread may read.
class BinaryBytes {
 public:
  static Result<BinaryBytes> Of(std::shared_ptr<const File> file);
  static Result<BinaryBytes> Of(File file) {
    return Of(std::make_shared<const File>(std::move(file)));
  }
  explicit BinaryBytes(std::string image);
  BinaryBytes(std::shared_ptr<const ByteSource> source, uint64_t size)
      : source_(std::move(source)), size_(size) {}

  // Gives fewer bytes where they end, and none past kMaxSectionSize.
  std::string Read(uint64_t offset, uint64_t size) const;
  // A part whose offsets count from `offset`.
  BinaryBytes Slice(uint64_t offset, uint64_t size) const;

  uint64_t size() const { return size_; }
  const File* file() const { return file_; }  // null for an image

 private:
  BinaryBytes() = default;

  std::shared_ptr<const ByteSource> source_;
  const File* file_ = nullptr;
  uint64_t start_ = 0;
  uint64_t size_ = 0;
};

// What a reader says of a file that it refuses.
Error Unreadable(const std::string& name, const std::string& why);

// The T at `offset`, or zeros if it does not fit. Every supported CPU is little-endian.
template <typename T>
T LoadAt(std::string_view bytes, uint64_t offset) {
  T value{};
  if (offset <= bytes.size() && sizeof(T) <= bytes.size() - offset) {
    std::memcpy(&value, bytes.data() + offset, sizeof(T));
  }
  return value;
}

// As much of that range as there is.
inline std::string_view BytesAt(std::string_view bytes, uint64_t offset, uint64_t size) {
  return bytes.substr(std::min<uint64_t>(offset, bytes.size()), size);
}

// The text up to the next NUL. The limit keeps a table without any from taking quadratic time.
inline std::string_view TextAt(std::string_view bytes, uint64_t offset, uint64_t limit = 4096) {
  const std::string_view text = BytesAt(bytes, offset, limit);
  return text.substr(0, text.find('\0'));
}

}  // namespace isoprof
