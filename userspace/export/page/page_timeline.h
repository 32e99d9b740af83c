// What a page has of a recording's timeline: spans, flows, counters and stalls. Times are
// nanoseconds from the start of the whole recording.
//
// The numbers are columns. A span is a row, in the order in which spans begin: twice its name plus
// 1 if it is async, its owner, 1 if it is unfinished, the change in its begin, and its duration.
// A flow is a row too, in the order in which flows end: its name, the owners of its two ends, the
// change in its end, and its duration. Then comes a run of rows for each counter: the time, the
// owner, and the low and the high half of a double.
//
// The arguments are a line for each span, with the members of a JSON object.
#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "base/result.h"
#include "export/page/page_columns.h"
#include "export/page/page_owners.h"
#include "report/json_writer.h"

namespace isoprof {

class PageTimeline {
 public:
  // Both must outlive this. Without a profile, the timeline is empty.
  PageTimeline(const Profile* profile, PageOwners& owners) : profile_(profile), owners_(owners) {}

  // Call it before AddTables.
  Status WriteNumbers(ByteSink& sink);
  Status WriteArguments(ByteSink& sink) const;
  // Adds to the open object, of the type Tables in web/data.js.
  void AddTables(JsonWriter& json) const;

 private:
  Status WriteSpans(ColumnWriter& columns);
  Status WriteFlows(ColumnWriter& columns);
  Status WriteCounters(ColumnWriter& columns);
  Status ReadStalls();

  const Profile* profile_;
  PageOwners& owners_;
  uint64_t span_count_ = 0;
  // JSON items.
  std::string span_names_;
  std::string flow_names_;
  std::string counters_;
  std::string stalls_;
};

}  // namespace isoprof
