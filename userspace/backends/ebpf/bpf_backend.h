// The backend for Linux with privilege: a perf timer on each CPU runs a BPF program that copies.
#pragma once

#include <memory>

#include "base/result.h"
#include "model/backend.h"

namespace isoprof {

// The error names the obstacle and its cure.
Result<std::unique_ptr<Backend>> CreateBpfBackend(const BackendOptions& options);

}  // namespace isoprof
