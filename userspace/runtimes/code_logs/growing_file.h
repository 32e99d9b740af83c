// A file that a target is writing, read from where the last read ended.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "compat/file.h"
#include "runtimes/code_logs/code_log.h"

namespace isoprof {

template <typename Reader>
class GrowingFile {
 public:
  explicit GrowingFile(File file) : file_(std::move(file)) {}

  void Read(size_t limit, const CodeLogReader::Visitor& visit) {
    char piece[32 << 10];
    for (const uint64_t end = offset_ + limit; offset_ < end;) {
      const Result<size_t> count = file_.ReadAt(offset_, piece);
      if (!count.ok() || *count == 0) return;
      offset_ += *count;
      reader_.Feed({piece, *count}, visit);
      tail_ = std::string_view(piece, *count).substr(*count - std::min(*count, kTailBytes));
    }
  }

  void End(const CodeLogReader::Visitor& visit) { reader_.End(visit); }

  // Starts again, and returns true, if the file was written anew.
  bool RewindIfRewritten() {
    std::string now(tail_.size(), '\0');
    if (file_.ReadAt(offset_ - now.size(), now).ok() && now == tail_) return false;
    *this = GrowingFile(std::move(file_));
    return true;
  }

  uint64_t Unread() const {
    const Result<uint64_t> size = file_.Size();
    return size.ok() && *size > offset_ ? *size - offset_ : 0;
  }

  const Reader& reader() const { return reader_; }
  const std::string& path() const { return file_.path(); }
  bool is_empty() const { return offset_ == 0; }

 private:
  static constexpr size_t kTailBytes = 256;

  File file_;
  std::string tail_;  // the last bytes that were read
  uint64_t offset_ = 0;
  Reader reader_;
};

}  // namespace isoprof
