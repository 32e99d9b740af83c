// The backend that needs no privilege. Each kind of system has its own: by signal, or by
// suspending.
#pragma once

#include <memory>
#include <vector>

#include "base/result.h"
#include "model/backend.h"
#include "model/finding.h"

namespace isoprof {

Result<std::unique_ptr<Backend>> CreateFallbackBackend(const BackendOptions& options);

// The backend runs if, and only if, there is no obstacle.
std::vector<Finding> DiagnoseFallback();

}  // namespace isoprof
