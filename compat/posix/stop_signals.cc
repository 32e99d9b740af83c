#include "compat/stop_signals.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>

#include "base/units.h"

namespace isoprof {
namespace {

// timeout(1) signals its child and then its group, so one request can arrive twice.
constexpr int64_t kEchoWindow = 100 * kMillisecond;
constexpr int kKeyboardFlag = 1 << 16;

// The handler may run on any thread, so all that it shares is a lock-free atomic.
std::atomic<int> pending{0};
std::atomic<int64_t> first_interrupt_ns{0};
std::atomic<bool> in_background{false};
std::atomic<int> wants_snapshot{0};  // on riscv64, exchanging a byte would need libatomic
std::atomic<const std::string*> abort_message{nullptr};

void Abort() {
  if (const std::string* text = abort_message.load()) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text->data(), text->size());
  }
  _exit(128 + SIGINT);
}

bool IsFromKeyboard([[maybe_unused]] const siginfo_t& info) {
#ifdef __APPLE__
  // si_code is 0 whoever sent the signal, so a job in the terminal's foreground assumes so.
  const int saved_errno = errno;
  const bool is_in_front = !in_background && tcgetpgrp(STDERR_FILENO) == getpgrp();
  errno = saved_errno;
  return is_in_front;
#else
  return info.si_code != SI_USER && info.si_code != SI_QUEUE;
#endif
}

void OnStopSignal(int number, siginfo_t* info, void*) {
  if (number == SIGUSR1) return wants_snapshot.store(1);
  const bool from_keyboard = number == SIGINT && IsFromKeyboard(*info);
  if (from_keyboard && in_background) return;
  if (number == SIGINT) {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    const int64_t now = time.tv_sec * kSecond + time.tv_nsec;
    int64_t first = 0;
    if (!first_interrupt_ns.compare_exchange_strong(first, now)) {
      if (from_keyboard || now - first > kEchoWindow) Abort();
      return;
    }
  }
  pending = number | (from_keyboard ? kKeyboardFlag : 0);
}

bool IsIgnored(int number) {
  struct sigaction action {};
  return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

void CatchStopSignals() {
  // A script starts its background jobs with SIGINT ignored, to shield them from the keyboard. It
  // still expects `kill -INT` to end a recording.
  in_background = IsIgnored(SIGINT);
  struct sigaction action {};
  action.sa_sigaction = OnStopSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigset_t caught;
  sigemptyset(&caught);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    if (number == SIGHUP && IsIgnored(number)) continue;  // nohup
    sigaction(number, &action, nullptr);
    sigaddset(&caught, number);
  }
  pthread_sigmask(SIG_UNBLOCK, &caught, nullptr);
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

std::optional<StopRequest> TakeStopRequest() {
  const int request = pending.exchange(0);
  if (request == 0) return std::nullopt;
  return StopRequest{request & ~kKeyboardFlag, (request & kKeyboardFlag) != 0};
}

bool TakeSnapshotSignal() { return wants_snapshot.exchange(0) != 0; }

void SetAbortMessage(std::string text) {
  // Never freed, since a handler may be reading an earlier one, even during exit. A long run sets
  // one for each file, so the oldest is used again.
  static auto* const messages = new std::array<std::string, 64>;
  static size_t count = 0;
  abort_message = &((*messages)[count++ % messages->size()] = std::move(text));
}

}  // namespace isoprof
