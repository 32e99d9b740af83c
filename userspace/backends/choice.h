// Chooses the backend that a recorder's options ask for.
#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "model/backend.h"

namespace isoprof {

struct ChosenBackend {
  std::unique_ptr<Backend> backend;
  std::string why_not_bpf;  // with its cure; empty unless `auto` fell back
};

Result<ChosenBackend> ChooseBackend(const BackendOptions& options);

// For a recorder that keeps the timeline alone.
std::unique_ptr<Backend> MakeBackendWithoutSampling();

}  // namespace isoprof
