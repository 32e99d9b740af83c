// A command that is about to be launched, as adapters may change it. It must outlive the recording,
// since it owns the folder that runtimes write to.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compat/child_process.h"

namespace isoprof {

constexpr char kHowToTurnOff[] = " (--no-runtime-flags turns this off)";

// A runtime's timeline takes flags, and behind a script those must go into a variable, which every
// process of the command then has. So there it is added only if the user has asked for one.
enum class Timeline : uint8_t { kNever, kIfHarmless, kAskedFor };

struct LaunchPolicy {
  bool adds_all = false;  // even what a program could trip over
  Timeline timeline = Timeline::kIfHarmless;
};

class Launch {
 public:
  Launch(LaunchOptions& options, const Inheritance& inheritance, LaunchPolicy policy)
      : options_(options), inheritance_(inheritance), policy_(policy) {}
  Launch(const Launch&) = delete;
  ~Launch();

  const std::string& program() const { return options_.program; }
  std::vector<std::string>& arguments() { return options_.arguments; }
  // As the command would get it; empty if it is unset.
  std::string Variable(const std::string& name) const;
  void SetVariable(const std::string& name, const std::string& value) {
    options_.environment[name] = value;
  }
  // Whether the text is in that variable, or in any argument.
  bool Mentions(const std::string& variable, std::string_view text) const;

  // A private folder of the command's user, which is removed with this. Empty if there is none,
  // or no room in it.
  const std::string& Folder();

  // Returns the path of a new file in that folder; empty if it cannot be written.
  std::string AddFile(const std::string& name, std::string_view text);

  bool CanWriteWorkingFolder() const;
  bool adds_all() const { return policy_.adds_all; }
  Timeline timeline() const { return policy_.timeline; }

  // The command's own program if it has this name, else the one on PATH; empty if there is none.
  std::string FindRuntime(const std::string& name) const;
  // Runs a program as the command's user, without input. Says whether it exits with 0 and prints a
  // text that matches `pattern`, which is a shell's.
  bool Accepts(const std::vector<std::string>& command,
               const std::map<std::string, std::string>& environment,
               const std::string& pattern = "*") const;

 private:
  LaunchOptions& options_;
  const Inheritance& inheritance_;
  const LaunchPolicy policy_;
  std::string folder_;
};

}  // namespace isoprof
