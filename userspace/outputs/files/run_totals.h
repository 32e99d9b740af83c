// The figures of a recording's summary, which are those that a Profile of it gives. They are
// counted without one, in memory that only one generation of ids takes, and a few bits for each
// location, so any recording can have them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/record_sink.h"
#include "profile/frame_census.h"
#include "profile/memory.h"

namespace isoprof {

constexpr size_t kNotesShown = 8;

struct RunTotals {
  RunInfo info;  // its times cover every record
  uint64_t samples = 0;
  uint64_t truncated = 0;  // samples whose root is [truncated]
  uint64_t named = 0;      // samples whose leaf has a symbol
  FrameCounts frames;
  uint64_t lost = 0;
  uint64_t events = 0;
  uint64_t isolates = 0;
  int64_t weight = 0;
  int64_t lost_weight = 0;
  ResidentChange resident;
  std::map<std::string, uint64_t> tallies;
  uint64_t notes = 0;                    // each counts once
  std::vector<std::string> first_notes;  // kNotesShown at most
};

// Replays `source` twice, and relies on it to keep the promise of RecordSink::OnForget.
Result<RunTotals> CountTotals(const RecordSource& source);

}  // namespace isoprof
