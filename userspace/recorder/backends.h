// Chooses the backend that a recorder's options ask for.
#pragma once

#include <memory>

#include "base/result.h"
#include "model/backend.h"
#include "recorder/recorder.h"

namespace isoprof {

struct ChosenBackend {
  std::unique_ptr<Backend> backend;
  std::string why_not_bpf;  // with its cure; empty unless `auto` fell back
};

Result<ChosenBackend> ChooseBackend(const RecorderOptions& options);

}  // namespace isoprof
