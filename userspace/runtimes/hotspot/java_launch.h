// What is added to a command for Java's sake.
#pragma once

#include <string>

#include "runtimes/launch.h"

namespace isoprof::hotspot {

constexpr char kPositionFlags[] = "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints";
constexpr char kFrameFlag[] = "-XX:+PreserveFramePointer";

struct JavaAdditions {
  std::string said;  // for a note; empty if nothing was added
  bool map = false;  // a JVM writes a perf map as it exits
};

JavaAdditions PrepareJava(Launch& launch);

}  // namespace isoprof::hotspot
