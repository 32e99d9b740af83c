// What isoprof adds to a launched command for the Node that it is or may start.
#pragma once

#include <string>

#include "compat/process.h"
#include "runtimes/launch.h"

namespace isoprof::v8 {

struct NodeAdditions {
  std::string said;  // for the summary; empty if there is nothing to say
  std::string trace_folder;
  bool jitdump = false;
  bool map = false;
};

NodeAdditions PrepareNode(Launch& launch);

// Removes what the code logs make V8 leave in the working folder. It runs in an errand.
void RemoveLogs(const FileView& files, const std::string& folder, const std::string& pid,
                bool has_jitdump);

// The flags that make any Node log its code.
constexpr char kLogFlags[] = "--perf-prof --perf-basic-prof --interpreted-frames-native-stack";

}  // namespace isoprof::v8
