// What `record` tells the user while it runs, and at the end.
#pragma once

#include <cstdint>
#include <string>

#include "model/backend_options.h"
#include "outputs/destinations/run_files.h"
#include "recorder/recorder.h"

namespace isoprof {

std::string DescribeProgress(int64_t elapsed_ns, const RecorderProgress& progress);

// Fails for an empty profile of a target that the fallback evidently did not reach.
Status CheckSomethingWasSampled(const RunInfo& info, const RecorderProgress& progress);

// A few lines: how far the profile can be trusted, and where it is.
std::string Summarize(const Written& written, const BackendOptions& sampling);
// One line, for a piece of a long run.
std::string SummarizeBriefly(const Written& written);

}  // namespace isoprof
