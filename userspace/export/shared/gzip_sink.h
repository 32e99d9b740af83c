// Compresses what is written to it into a gzip stream.
#pragma once

#include <functional>

#include "base/bytes.h"
#include "base/jobs.h"
#include "base/result.h"

namespace isoprof {

// Calls `write` with a sink that compresses into `out`, and ends the stream afterwards.
Status WithGzip(ByteSink& out, Cores cores, const std::function<Status(ByteSink&)>& write);

}  // namespace isoprof
