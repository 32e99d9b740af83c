#include "symbols/binary_bytes.h"

#include <span>
#include <utility>

namespace isoprof {

Result<BinaryBytes> BinaryBytes::Of(std::shared_ptr<const File> file) {
  BinaryBytes bytes;
  ISOPROF_ASSIGN(bytes.size_, file->Size());
  bytes.file_ = file.get();
  bytes.source_ = std::move(file);
  return bytes;
}

BinaryBytes::BinaryBytes(std::string image) : size_(image.size()) {
  source_ = std::make_shared<const MemoryBytes>(std::move(image));
}

std::string BinaryBytes::Read(uint64_t offset, uint64_t size) const {
  if (offset >= size_) return {};
  size = std::min(size, size_ - offset);
  if (size > kMaxSectionSize) return {};
  // A loaded image has no known end, so a size that it claims gets memory only as it proves true.
  constexpr uint64_t kImageStep = 1 << 20;
  std::string bytes;
  for (size_t done = 0; done < size;) {
    const size_t wanted = file_ ? size : std::min<uint64_t>(size - done, kImageStep);
    bytes.resize(done + wanted);
    const Result<size_t> count =
        source_->ReadAt(start_ + offset + done, std::span(bytes).subspan(done));
    done += count.ok() ? *count : 0;
    if (done == bytes.size()) continue;
    bytes.resize(done);
    break;
  }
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
