#include "api/core/messages.h"

#include <atomic>
#include <cstdio>
#include <thread>

#include "base/attempt.h"
#include "base/fast_thread_local.h"
#include "base/text.h"
#include "base/throwing.h"
#include "compat/this_process.h"

namespace isoprof {
namespace {

// The callback and its data change together. A change clears the callback, counts itself, and sets
// the data and then the callback. A reader that sees one count before and after has a true pair.
// There is no lock, since a child that skipped the fork handlers logs too.
std::atomic<void (*)(const char*, void*)> g_log;
std::atomic<void*> g_log_data;
std::atomic<uint32_t> g_log_changes;

std::atomic<int> g_log_calls;
ISOPROF_FAST_THREAD_LOCAL int t_log_calls = 0;

class LogCall {
 public:
  LogCall() { Count(1); }
  ~LogCall() { Count(-1); }
  LogCall(const LogCall&) = delete;
  LogCall& operator=(const LogCall&) = delete;

 private:
  static void Count(int step) {
    g_log_calls += step;
    t_log_calls += step;
  }
};

// Not a std::string: calls from the destructors of other thread-locals must still find it.
ISOPROF_FAST_THREAD_LOCAL char t_last_error[512] = {};

void LogToStderr(const char* line, void*) {
  std::fprintf(stderr, "isoprof[%u]: %s\n", CurrentPid(), line);
}

}  // namespace

void ConfigureLog(const isoprof_options* given) {
  const isoprof_options options = ReadOptions(given);
  const std::string value = AsciiLower(Trim(TrustedEnvironment("ISOPROF_LOG")));
  const bool wanted =
      !value.empty() && value != "0" && value != "off" && value != "false" && value != "no";
  g_log = nullptr;
  ++g_log_changes;
  g_log_data = options.log_data;
  g_log = options.log ? options.log : wanted ? LogToStderr : nullptr;
}

void Log(std::string_view line) {
  if (!g_log) return;
  const LogCall call;
  const uint32_t changes = g_log_changes;
  const auto log = g_log.load();
  void* const data = g_log_data;
  if (!log || changes != g_log_changes) return;
  const auto printable = [&]() -> Result<std::string> { return Printable(line); };
  const Result<std::string> text = CanThrow() ? Attempt(printable) : Error{"out of memory"};
  log((text.ok() ? *text : text.error().message).c_str(), data);
}

void AwaitLogCalls() {
  // Two callbacks that both shut down would wait for each other.
  if (t_log_calls > 0) return;
  while (g_log_calls > 0) std::this_thread::yield();
}

void ResetLogCallsInChild() { g_log_calls = t_log_calls; }

isoprof_status Refuse(isoprof_status status, std::string_view message) {
  t_last_error[message.copy(t_last_error, sizeof t_last_error - 1)] = '\0';
  Log(message);
  return status;
}

isoprof_status RefuseUninitialized() {
  return Refuse(ISOPROF_ERROR_STATE, "the library is not initialized; call isoprof_init first");
}

}  // namespace isoprof

const char* isoprof_last_error(void) { return isoprof::t_last_error; }
