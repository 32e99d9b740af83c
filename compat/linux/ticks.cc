#include "compat/ticks.h"

#include "base/text.h"
#include "compat/file.h"

namespace isoprof {

TickSource BestTickSource() {
  const auto clock =
      ReadWholeFile("/sys/devices/system/clocksource/clocksource0/current_clocksource");
  return clock.ok() && Trim(*clock) == kCycleCounterName ? TickSource::kCycleCounter
                                                         : TickSource::kMonotonic;
}

}  // namespace isoprof
