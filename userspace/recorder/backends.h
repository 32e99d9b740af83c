// Chooses the backend that a recorder's options ask for.
#pragma once

#include <memory>

#include "base/result.h"
#include "model/backend.h"
#include "recorder/recorder.h"

namespace isoprof {

Result<std::unique_ptr<Backend>> CreateBackend(const RecorderOptions& options);

}  // namespace isoprof
