// Remembers what has been seen in each range of a VM's memory. Code that is seen for the first time
// was most likely there when the capture was taken, a moment before. But not where other code was
// lately: then the capture may show a third, which came and went.
#pragma once

#include <cstdint>
#include <map>

#include "runtimes/survey/site.h"

namespace isoprof {

class Rooms {
 public:
  // The times between which a capture can be trusted to show this site's code there.
  struct Span {
    int64_t from_ns = 0;
    int64_t until_ns = 0;
    int64_t first_read_ns = 0;  // of that code
  };

  // It was read at some time between these two, which may lie far apart on a busy machine.
  Span See(const SurveyedSite& site, int64_t asked_ns, int64_t read_ns);
  // When code was last found in the room of other code; 0 if never.
  int64_t reused_ns() const { return reused_ns_; }

 private:
  struct Room {
    uint64_t end = 0;
    uint64_t identity = 0;
    int64_t from_ns = 0;
    int64_t first_read_ns = 0;
    int64_t seen_ns = 0;
  };

  std::map<uint64_t, Room> rooms_;  // by start; they do not overlap
  int64_t reused_ns_ = 0;
};

}  // namespace isoprof
