// Why the BPF backend can or cannot run here, found by trying it.
#pragma once

#include <vector>

#include "model/finding.h"

namespace isoprof {

// The backend runs if, and only if, there is no obstacle.
std::vector<Finding> DiagnoseBpf();

}  // namespace isoprof
