#include "backends/ebpf/capture_ring.h"

#include <bpf/bpf.h>

#include <algorithm>
#include <cerrno>

#include "base/units.h"
#include "bpf/sampler.h"

namespace isoprof {

Result<CaptureRing> CaptureRing::Create(size_t size) {
  return Map(UniqueFd(bpf_map_create(BPF_MAP_TYPE_RINGBUF, "isoprof_ring", 0, 0, size, nullptr)),
             size);
}

Result<CaptureRing> CaptureRing::Map(UniqueFd fd, size_t size) {
  const size_t page = sysconf(_SC_PAGESIZE);
  const auto failure = [&] {
    const int code = errno;
    return SystemError("cannot make a BPF ring of " + FormatSize(size) + " (see --buffer-size)",
                       code);
  };
  CaptureRing ring;
  ring.fd_ = std::move(fd);
  if (!ring.fd_.valid()) return failure();
  // The kernel shows the data twice in a row, so that a record that wraps is still in one piece.
  const size_t overhang = std::min<size_t>(size, (ISOPROF_MAX_RECORD_BYTES / page + 1) * page);
  ring.consumer_ = UniqueMap(ring.fd(), 0, page, PROT_READ | PROT_WRITE);
  if (!ring.consumer_.valid()) return failure();
  ring.producer_ = UniqueMap(ring.fd(), page, page + size + overhang, PROT_READ);
  if (!ring.producer_.valid()) return failure();
  // Else each fork would copy its page tables, and each exec free them.
  madvise(ring.producer_.data(), page + size + overhang, MADV_DONTFORK);
  ring.data_ = ring.producer_.data() + page;
  ring.mask_ = size - 1;
  return ring;
}

uint64_t CaptureRing::Produced() const {
  return __atomic_load_n(reinterpret_cast<const uint64_t*>(producer_.data()), __ATOMIC_ACQUIRE);
}

bool CaptureRing::IsHalfFull() const { return Produced() - position_ > mask_ / 2; }

std::span<const char> CaptureRing::Peek() const {
  if (Produced() == position_) return {};
  const char* record = data_ + (position_ & mask_);
  const uint32_t length =
      __atomic_load_n(reinterpret_cast<const uint32_t*>(record), __ATOMIC_ACQUIRE);
  // The programs never discard a record.
  if (length & BPF_RINGBUF_BUSY_BIT) return {};
  return {record + BPF_RINGBUF_HDR_SZ, length};
}

void CaptureRing::Pop() {
  const uint32_t length = *reinterpret_cast<const uint32_t*>(data_ + (position_ & mask_));
  position_ += (BPF_RINGBUF_HDR_SZ + length + 7) & ~7U;
  __atomic_store_n(reinterpret_cast<uint64_t*>(consumer_.data()), position_, __ATOMIC_RELEASE);
}

}  // namespace isoprof
