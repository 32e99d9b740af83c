// The reader of one Node process. It reads V8's memory where it knows the version, and it also
// takes in what flags have made Node write.
#pragma once

#include <memory>

#include "runtimes/v8/node_launch.h"
#include "runtimes/vm_reader.h"

namespace isoprof::v8 {

// Both arguments must outlive it.
std::unique_ptr<VmReader> MakeNodeReader(VmHost& host, const NodeAdditions& added);

}  // namespace isoprof::v8
