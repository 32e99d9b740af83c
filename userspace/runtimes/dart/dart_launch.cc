#include "runtimes/dart/dart_launch.h"

#include <algorithm>

#include "base/text.h"
#include "compat/host_arch.h"
#include "runtimes/dart/dart_files.h"

namespace isoprof::dart {
namespace {

// Only compiled executables read it. It is split at commas.
constexpr char kDartVariable[] = "DART_VM_OPTIONS";
constexpr char kLenientFlag[] = "--ignore-unrecognized-flags";
// The VM looks for each stream's name anywhere in the list.
constexpr char kStreamsFlag[] = "--timeline_streams=Isolate+GC+Dart";

// Whether `dart ARGUMENTS` runs a program, and not one of its tools, which refuse the VM's flags.
bool RunsProgram(const std::vector<std::string>& arguments) {
  const auto first = std::find_if(arguments.begin() + 1, arguments.end(),
                                  [](const std::string& word) { return !word.starts_with('-'); });
  return first != arguments.end() &&
         (*first == "run" || *first == "test" || first->ends_with(".dart") ||
          first->ends_with(".dill") || first->ends_with(".jit"));
}

// Any other version is read too if it passes the checks, but that shows only once it runs.
bool HasBeenTried(const Launch& launch) {
  return HostArch() == Arch::kX86_64 &&
         launch.Accepts({launch.program(), "--version"}, {}, "*:\\ 2.1[78].*|*:\\ 3.1[12].*");
}

}  // namespace

DartAdditions PrepareDart(Launch& launch) {
  const auto lacks = [&](std::string_view flag) { return !launch.Mentions(kDartVariable, flag); };
  DartAdditions added;
  std::vector<std::string> flags = {kLenientFlag};
  const std::string_view program = BaseName(launch.program());
  const bool is_jit = (program == "dart" || program == "dartvm") && RunsProgram(launch.arguments());
  const bool takes_arguments = is_jit || program == "dartaotruntime";
  const bool has_timeline =
      launch.timeline() == Timeline::kAskedFor ||
      (launch.timeline() == Timeline::kIfHarmless &&
       (takes_arguments || launch.adds_all() || IsDartExecutable(launch.program())));
  if (lacks("--timeline") && has_timeline && !launch.Folder().empty()) {
    added.trace = launch.Folder() + "/dart.json";
    flags.insert(flags.end(), {kStreamsFlag, "--timeline_recorder=file:" + added.trace});
    added.said = std::string(" ") + kStreamsFlag + " --timeline_recorder=file";
  }
  // An AOT runtime does not start with this one.
  added.map = is_jit && lacks("--generate-perf") && lacks("--generate_perf") &&
              (launch.adds_all() || !HasBeenTried(launch));
  if (added.map) {
    flags.emplace_back(kMapFlag);
    added.said.append(" ").append(kMapFlag);
  }
  if (flags.size() == 1) return added;
  added.said.insert(0, kLenientFlag);
  if (takes_arguments) {
    launch.arguments().insert(launch.arguments().begin() + 1, flags.begin(), flags.end());
    return added;
  }
  std::string value = launch.Variable(kDartVariable);
  for (const std::string& flag : flags) value.append(value.empty() ? "" : ",").append(flag);
  launch.SetVariable(kDartVariable, value);
  return added;
}

}  // namespace isoprof::dart
