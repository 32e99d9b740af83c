// Reads the lines of source that a report shows.
#pragma once

#include "model/records.h"
#include "report/report.h"

namespace isoprof {

// It refuses a file that has changed since the run began, as its lines may have moved.
SourceLine SourceLinesAt(const RunInfo& run);

}  // namespace isoprof
