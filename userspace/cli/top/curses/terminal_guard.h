// Puts the terminal back if this process ends without doing so: by a crash, a second Ctrl-C or
// SIGKILL. No handler can serve for all of those, so a small child process waits for the end.
#pragma once

#include <sys/types.h>

#include <string_view>

#include "compat/posix/owners.h"

namespace isoprof {

class TerminalGuard {
 public:
  // Make it before any thread is started. Without a process to spare, it guards nothing.
  TerminalGuard();
  TerminalGuard(const TerminalGuard&) = delete;
  ~TerminalGuard();

  // The terminal has its new modes now, and `undoing` brings its old screen back.
  void Arm(std::string_view undoing);
  void Disarm();

 private:
  struct Shared;
  [[noreturn]] void Watch(int end_of_pipe) const;

  Shared* shared_ = nullptr;
  UniqueFd pipe_;
  pid_t child_ = -1;
};

}  // namespace isoprof
