#include "compat/stop_signals.h"

#include <atomic>
#include <csignal>
#include <mutex>

#include "compat/terminal.h"
#include "compat/windows/suspension.h"
#include "compat/windows/win32.h"

namespace isoprof {
namespace {

std::atomic<int> g_stop_signal;
std::atomic<bool> g_was_interrupted;

struct AbortMessage {
  std::mutex mutex;
  std::string text;
};

// Never freed, since a handler may run during exit.
AbortMessage& TheAbortMessage() {
  static auto* const message = new AbortMessage;
  return *message;
}

[[noreturn]] void EndAtOnce(int signal) {
  SuspensionPermit::EndSuspensions();
  {
    const std::lock_guard lock(TheAbortMessage().mutex);
    WriteText(stderr, TheAbortMessage().text);
  }
  std::_Exit(128 + signal);
}

// Each call has a new thread.
BOOL WINAPI OnConsoleEvent(DWORD event) {
  if (event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT) {
    if (g_was_interrupted.exchange(true)) EndAtOnce(SIGINT);
    g_stop_signal = SIGINT;
    return TRUE;
  }
  // The console is closing. Windows ends the process when this returns, or after five seconds.
  constexpr DWORD kTimeToFinishMs = 4500;
  g_stop_signal = SIGTERM;
  Sleep(kTimeToFinishMs);
  EndAtOnce(SIGTERM);
}

}  // namespace

void CatchStopSignals() { SetConsoleCtrlHandler(OnConsoleEvent, TRUE); }

std::optional<StopRequest> TakeStopRequest() {
  const int signal = g_stop_signal.exchange(0);
  if (signal == 0) return std::nullopt;
  return StopRequest{signal, signal == SIGINT};
}

bool TakeSnapshotSignal() { return false; }

void SetAbortMessage(std::string text) {
  const std::lock_guard lock(TheAbortMessage().mutex);
  TheAbortMessage().text = std::move(text);
}

}  // namespace isoprof
