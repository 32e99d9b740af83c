// Gathers small pieces of text into large writes, and keeps the first error for the end.
#pragma once

#include <string>

#include "base/bytes.h"
#include "base/result.h"

namespace isoprof {

class BufferedOutput {
 public:
  explicit BufferedOutput(ByteSink& sink) : sink_(sink) {}

  // Returns the buffer to append to, which is always the same string.
  std::string& Next() {
    WriteIfFull();
    return buffer_;
  }

  void WriteIfFull() {
    if (buffer_.size() >= kWriteSize) Write();
  }

  Status Finish() {
    Write();
    return status_;
  }

  uint64_t size() const { return written_ + buffer_.size(); }

 private:
  static constexpr size_t kWriteSize = size_t{256} << 10;

  void Write() {
    if (status_.ok() && !buffer_.empty()) status_ = sink_.Write(buffer_);
    written_ += buffer_.size();
    buffer_.clear();
  }

  ByteSink& sink_;
  std::string buffer_;
  uint64_t written_ = 0;
  Status status_;
};

}  // namespace isoprof
