#include "in_target/interrupter/disposition.h"

#include "in_target/interrupter/handler.h"

namespace isoprof {
namespace {

bool g_installs_early = false;

}  // namespace

// The handler outlasts a session, since a signal may still be on its way.
void InstallHandler(int signal) {
  struct sigaction displaced {};
  if (sigaction(signal, nullptr, &displaced) != 0 || displaced.sa_sigaction == HandleSignal) return;
  if (displaced.sa_handler != g_handler.previous.sa_handler) g_handler.older = g_handler.previous;
  if (g_handler.signal.exchange(signal) != signal) g_handler.older = {};
  g_handler.previous = displaced;
  struct sigaction action {};
  action.sa_sigaction = HandleSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART |
                    (g_handler.needs_signal_stack ? SA_ONSTACK : displaced.sa_flags & SA_ONSTACK);
  // No other handler may jump out of ours, and leave a record unfinished.
  sigfillset(&action.sa_mask);
  sigaction(signal, &action, nullptr);
}

void InstallHandlerOnDemand(int signal) {
  if (!g_installs_early) InstallHandler(signal);
}

void InstallHandlerEarly(int signal) {
  g_installs_early = true;
  InstallHandler(signal);
}

void RemoveHandler(int signal) {
  struct sigaction current {};
  if (sigaction(signal, nullptr, &current) != 0 || current.sa_sigaction != HandleSignal) return;
  sigaction(signal, &g_handler.previous, nullptr);
  // That one may still pass signals on to ours.
  g_handler.previous = g_handler.older;
  g_handler.older = {};
}

}  // namespace isoprof
