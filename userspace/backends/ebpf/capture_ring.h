// The reading end of one BPF ring map. Unlike libbpf's reader it can look at a record without
// consuming it, which merging rings by time needs, and it maps the ring once instead of twice.
//
// Protocol: the kernel advances `producer` and later clears a record's busy bit, both with
// release; we load both with acquire, and store `consumer` with release once a record is used.
#pragma once

#include <cstdint>
#include <span>

#include "base/result.h"
#include "compat/posix/owners.h"

namespace isoprof {

class CaptureRing {
 public:
  // `size` is a power of two, and at least a page.
  static Result<CaptureRing> Create(size_t size);
  // For a ring that exists, and that nobody has read. If `fd` is not valid, errno says why.
  static Result<CaptureRing> Map(UniqueFd fd, size_t size);

  int fd() const { return fd_.get(); }

  // The oldest record, or nothing if there is none or it is still being written.
  std::span<const char> Peek() const;
  void Pop();
  bool IsHalfFull() const;

 private:
  uint64_t Produced() const;

  UniqueFd fd_;
  UniqueMap consumer_;
  UniqueMap producer_;  // its position, and from the next page on the data
  const char* data_ = nullptr;
  uint64_t mask_ = 0;
  uint64_t position_ = 0;
};

}  // namespace isoprof
