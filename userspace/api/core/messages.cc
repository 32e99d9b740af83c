#include "api/core/messages.h"

#include <atomic>
#include <cstdio>

#include "base/attempt.h"
#include "base/text.h"
#include "base/throwing.h"
#include "compat/this_process.h"

namespace isoprof {
namespace {

std::atomic<void (*)(const char*, void*)> g_log;
std::atomic<void*> g_log_data;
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
  g_log_data = options.log_data;
  g_log = options.log ? options.log : wanted ? LogToStderr : nullptr;
}

void Log(std::string_view line) {
  const auto log = g_log.load();
  if (!log) return;
  const auto printable = [&]() -> Result<std::string> { return Printable(line); };
  const Result<std::string> text = CanThrow() ? Attempt(printable) : Error{"out of memory"};
  log((text.ok() ? *text : text.error().message).c_str(), g_log_data);
}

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
