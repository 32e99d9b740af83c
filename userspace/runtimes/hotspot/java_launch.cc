#include "runtimes/hotspot/java_launch.h"

#include "base/text.h"
#include "compat/host_arch.h"
#include "runtimes/hotspot/layout.h"

namespace isoprof::hotspot {
namespace {

constexpr char kJavaVariable[] = "JAVA_TOOL_OPTIONS";

// The launcher answers this by itself, and starts no VM.
bool IsReadable(const Launch& launch) {
  std::string pattern;
  for (const int version : kReadableJavas)
    pattern += (pattern.empty() ? "*\\ " : "|*\\ ") + std::to_string(version) + "[-+.]*";
  return HostArch() == Arch::kX86_64 &&
         launch.Accepts({launch.program(), "--full-version"}, {}, pattern);
}

}  // namespace

JavaAdditions PrepareJava(Launch& launch) {
  if (!launch.adds_all() && BaseName(launch.program()) != "java") return {};
  JavaAdditions added;
  std::string flags = kPositionFlags;
  if (launch.adds_all() || !IsReadable(launch)) {
    added.map = !launch.Mentions(kJavaVariable, "DumpPerfMapAtExit");
    flags = "-XX:+IgnoreUnrecognizedVMOptions " + flags + " " + kFrameFlag +
            (added.map ? " -XX:+DumpPerfMapAtExit" : "");
  } else if (launch.Mentions(kJavaVariable, "DebugNonSafepoints")) {
    return {};
  }
  // The user's own come last, and so prevail. The JVM prints a line about the variable.
  if (launch.adds_all()) {
    launch.SetVariable(kJavaVariable,
                       std::string(Trim(flags + " " + launch.Variable(kJavaVariable))));
    added.said = "to " + std::string(kJavaVariable) + ": " + flags;
  } else {
    const std::vector<std::string_view> views = Split(flags, " ");
    const std::vector<std::string> words(views.begin(), views.end());
    launch.arguments().insert(launch.arguments().begin() + 1, words.begin(), words.end());
    added.said = flags;
  }
  return added;
}

}  // namespace isoprof::hotspot
