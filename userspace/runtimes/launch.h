// A command that is about to be launched, as adapters may change it. It must outlive the recording,
// since it owns the folder that runtimes write to.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compat/child_process.h"

namespace isoprof {

class Launch {
 public:
  Launch(LaunchOptions& options, const Inheritance& inheritance)
      : options_(options), inheritance_(inheritance) {}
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

  bool CanWriteWorkingFolder() const;
  // A runtime's own trace is read at its end, and in a run of days would only fill the disk.
  void ForgoTraces() { wants_traces_ = false; }
  bool wants_traces() const { return wants_traces_; }

  // The command's own program if it has this name, else the one on PATH; empty if there is none.
  std::string FindRuntime(const std::string& name) const;
  // Runs a program as the command's user, without input or output, and says whether it exits with
  // 0.
  bool Accepts(const std::vector<std::string>& command,
               const std::map<std::string, std::string>& environment) const;

 private:
  LaunchOptions& options_;
  const Inheritance& inheritance_;
  std::string folder_;
  bool wants_traces_ = true;
};

}  // namespace isoprof
