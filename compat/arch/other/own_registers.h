// For a CPU without a port: a capture then has no native frames.
#pragma once

#include <cstdint>

#include "bpf/capture.h"

namespace isoprof {

inline uint64_t ReadOwnRegisters(isoprof_capture&) { return 0; }

}  // namespace isoprof
