// The reader of one process that has loaded HotSpot.
#pragma once

#include <memory>

#include "runtimes/hotspot/java_launch.h"
#include "runtimes/vm_reader.h"

namespace isoprof::hotspot {

// Both arguments must outlive it.
std::unique_ptr<VmReader> MakeJavaReader(VmHost& host, const JavaAdditions& added);

}  // namespace isoprof::hotspot
