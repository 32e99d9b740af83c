#include "symbols/binary_bytes.h"

#include <utility>

namespace isoprof {

Result<BinaryBytes> BinaryBytes::Of(File file) {
  BinaryBytes bytes;
  ISOPROF_ASSIGN(bytes.size_, file.Size());
  auto shared = std::make_shared<const File>(std::move(file));
  bytes.file_ = shared.get();
  bytes.source_ = std::move(shared);
  return bytes;
}

BinaryBytes::BinaryBytes(std::string image) : size_(image.size()) {
  source_ = std::make_shared<const MemoryBytes>(std::move(image));
}

std::string BinaryBytes::Read(uint64_t offset, uint64_t size) const {
  if (offset >= size_) return {};
  size = std::min(size, size_ - offset);
  if (size > kMaxSectionSize) return {};
  std::string bytes(size, '\0');
  const Result<size_t> count = source_->ReadAt(start_ + offset, bytes);
  bytes.resize(count.ok() ? *count : 0);
  return bytes;
}

BinaryBytes BinaryBytes::Slice(uint64_t offset, uint64_t size) const {
  BinaryBytes part = *this;
  offset = std::min(offset, size_);
  part.start_ += offset;
  part.size_ = std::min(size, size_ - offset);
  return part;
}

Error Unreadable(const std::string& name, const std::string& why) {
  return Error{"cannot read names or unwind rules from " + name + ": " + why};
}

}  // namespace isoprof
