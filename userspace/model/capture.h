// A checked view of one isoprof_capture and the bytes that follow it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "bpf/capture.h"
#include "model/arch.h"
#include "model/findings.h"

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
};

}  // namespace isoprof
