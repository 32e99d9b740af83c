// What a page has of a recording's timeline: spans, counters and stalls. Times are nanoseconds from
// the start of the whole recording.
//
// The numbers are varints. Each span has four, in the order in which spans begin: its group, twice
// its owner plus 1 if it is unfinished, the change in its begin, and its duration. Then come the
// values of one counter after another: the change in time, and the 8 bytes of a double.
//
// The arguments are a line for each span, with the members of a JSON object.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "export/page/page_owners.h"
#include "profile/event_rules.h"
#include "profile/spans/span_list.h"
#include "report/json_writer.h"

namespace isoprof {

class PageTimeline {
 public:
  // Without a call of Read, the timeline is empty.
  Status Read(const Profile& profile, PageOwners& owners);

  Status WriteNumbers(ByteSink& sink) const;
  Status WriteArguments(ByteSink& sink) const;
  // Adds to the open object, of the type Tables in web/data.js.
  void AddTables(JsonWriter& json) const;

 private:
  struct Counter {
    uint32_t owner = 0;
    std::vector<std::pair<int64_t, double>> values;
  };

  Status ReadSpans(const Profile& profile, PageOwners& owners);
  Status ReadCounters(const Profile& profile, PageOwners& owners);
  Status ReadStalls(const Profile& profile, PageOwners& owners);

  int64_t origin_ns_ = 0;
  SpanList list_;
  std::vector<uint32_t> span_owners_;
  std::string arguments_;                 // in the order of the spans' ordinals
  std::vector<size_t> argument_ends_{0};  // after the start of the first
  std::map<CounterKey, Counter> counters_;
  std::string stalls_;  // JSON objects
};

}  // namespace isoprof
