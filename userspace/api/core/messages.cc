#include "api/core/messages.h"

#include <atomic>
#include <cstdio>

#include "base/text.h"
#include "compat/this_process.h"

namespace isoprof {
namespace {

std::atomic<void (*)(const char*, void*)> g_log;
std::atomic<void*> g_log_data;
// Not a std::string: calls from the destructors of other thread-locals must still find it.
thread_local char t_last_error[512];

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

void Log(const std::string& line) {
  if (const auto log = g_log.load()) log(Printable(line).c_str(), g_log_data);
}

isoprof_status Refuse(isoprof_status status, const std::string& message) {
  t_last_error[message.copy(t_last_error, sizeof t_last_error - 1)] = '\0';
  Log(message);
  return status;
}

isoprof_status RefuseUninitialized() {
  return Refuse(ISOPROF_ERROR_STATE, "the library is not initialized; call isoprof_init first");
}

}  // namespace isoprof

const char* isoprof_last_error(void) { return isoprof::t_last_error; }
