// A checked view of one isoprof_capture and the bytes that follow it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "bpf/capture.h"
#include "model/arch.h"
#include "model/findings.h"
#include "model/records.h"

namespace isoprof {

struct Capture {
  // `record` is 8-byte aligned and outlives the view. Nothing if its parts do not fit in it.
  static std::optional<Capture> Parse(std::span<const char> record);

  Arch arch() const { return static_cast<Arch>(header.arch); }
  bool Has(uint32_t flag) const { return (header.flags & flag) != 0; }

  // The copy that holds this address: that of the stack, or an excerpt of another one.
  std::optional<Excerpt> CopyAround(uint64_t address) const;

  isoprof_capture header;  // a copy: the record may lie in memory that the target can write
  std::span<const char> stack;
  std::span<const uint64_t> kernel_frames;
  std::span<const isoprof_interpreter_frame> interpreter_frames;
  uint8_t pace = 0;                      // as in a Sample
  uint8_t sleeps = 0;                    // likewise
  std::span<const uint64_t> findings;    // a recipe's id, and the words that it kept; may be empty
  uint64_t cgroup = 0;                   // an id for Backend::CgroupPathOf(); 0 if unknown
  char title[ISOPROF_TITLE_BYTES] = {};  // argv[0], up to a NUL
  uint64_t resident_bytes = 0;           // with a page fault: its process's anonymous ones, or 0
  // With an allocation: its block, and the stack address below which the frames are the library's.
  uint64_t block = 0;
  uint64_t caller_sp = 0;
  // If it is given, the capture is no sample, but tells of the waker.
  std::optional<Wake> wake;
};

}  // namespace isoprof
