#include "cli/last_resort.h"

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

#include "base/attempt.h"

namespace isoprof {
namespace {

int g_failure_code = EXIT_FAILURE;
std::terminate_handler g_usual_terminate = nullptr;

// stderr has no buffer, so this allocates nothing.
int SayLastWords(const char* message) {
  std::fprintf(stderr, "isoprof: %s\n", message);
  return g_failure_code;
}

[[noreturn]] void ExitOutOfMemory() { std::_Exit(SayLastWords("out of memory")); }

// Any other reason to terminate is a fault of ours, and still gives a core dump.
[[noreturn]] void OnTerminate() {
  try {
    if (std::current_exception()) throw;
  } catch (const std::bad_alloc&) {
    std::_Exit(SayLastWords(OutOfMemory().message.c_str()));
  } catch (...) {
    if (g_usual_terminate) g_usual_terminate();
    std::abort();
  }
  std::abort();
}

}  // namespace

void ExitWhenMemoryRunsOut(int failure_code) noexcept {
  g_failure_code = failure_code;
  std::set_new_handler(ExitOutOfMemory);
}

int RunWithLastResort(int (*run)(int argc, char** argv), int argc, char** argv, int failure_code) {
  g_failure_code = failure_code;
  g_usual_terminate = std::set_terminate(OnTerminate);
  std::set_new_handler(nullptr);
  try {
    return run(argc, argv);
  } catch (const std::exception& exception) {
    return SayLastWords(ErrorOf(exception).message.c_str());
  }
}

}  // namespace isoprof
