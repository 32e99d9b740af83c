// What can be seen to stand in the BPF backend's way without loading it.
#pragma once

#include <vector>

#include "backends/ebpf/diagnosis.h"

namespace isoprof {

std::vector<Finding> CheckBpfPrerequisites();

}  // namespace isoprof
