// What the BPF programs write into their rings: captures and notices.
#pragma once

#include <cstdint>
#include <span>

#include "model/backend.h"

namespace isoprof {

// On the kernel's clock.
inline uint64_t TimeOfRecord(std::span<const char> record) {
  return *reinterpret_cast<const uint64_t*>(record.data());
}

// `clock_offset_ns` is what the kernel's clock is ahead of the recorder's.
void SendRecord(std::span<const char> bytes, int64_t clock_offset_ns, CaptureSink& sink);

}  // namespace isoprof
