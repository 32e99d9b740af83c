// What is added to a command for Dart's sake.
#pragma once

#include <string>

#include "runtimes/launch.h"

namespace isoprof::dart {

constexpr char kMapFlag[] = "--generate-perf-events-symbols";

struct DartAdditions {
  std::string said;   // for a note; empty if nothing was added
  std::string trace;  // the path of the timeline
  bool map = false;
};

DartAdditions PrepareDart(Launch& launch);

}  // namespace isoprof::dart
