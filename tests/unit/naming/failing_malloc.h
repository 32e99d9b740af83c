// Replaces malloc, calloc and realloc for the whole of a program of one thread, so that they fail
// inside libraries too.
#pragma once

#include <cstdint>

// While it lives, `count` allocations fail, from the one after the first `skipped`.
class FailingMalloc {
 public:
  FailingMalloc(uint64_t skipped, uint64_t count);
  FailingMalloc(const FailingMalloc&) = delete;
  FailingMalloc& operator=(const FailingMalloc&) = delete;
  ~FailingMalloc();

  bool has_failed() const { return has_failed_; }
  // Counts one allocation.
  bool Refuses();

 private:
  uint64_t skipped_;
  uint64_t count_;
  bool has_failed_ = false;
};
