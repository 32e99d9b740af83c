// Turns Ctrl-C, and the system's other ways to ask a program to end, into requests that the main
// loop answers when it is ready. A second Ctrl-C ends the process at once. The state is the
// process's; call these from one thread.
#pragma once

#include <optional>
#include <string>

namespace isoprof {

struct StopRequest {
  int signal = 0;              // as the system numbers it
  bool from_keyboard = false;  // then the terminal has told its whole foreground job
};

// Lasts until the process ends. From now on a closed pipe or a limit on file size fails the write
// that meets it, and does not end the process.
void CatchStopSignals();

// The latest request since the last call.
std::optional<StopRequest> TakeStopRequest();

// Whether SIGUSR1 came since the last call. Windows has no such signal.
bool TakeSnapshotSignal();

// What a second Ctrl-C writes to stderr, byte for byte.
void SetAbortMessage(std::string text);

}  // namespace isoprof
