#include "cli/last_resort.h"

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

namespace isoprof {
namespace {

int g_failure_code = EXIT_FAILURE;
std::terminate_handler g_usual_terminate = nullptr;

// stderr has no buffer, so this allocates nothing.
void SayOutOfMemory() {
  std::fputs("isoprof: out of memory; free some, or raise `ulimit -v` or the container's limit\n",
             stderr);
}

[[noreturn]] void ExitOutOfMemory() {
  SayOutOfMemory();
  std::_Exit(g_failure_code);
}

// Any other reason to terminate is a fault of ours, and still gives a core dump.
[[noreturn]] void OnTerminate() {
  try {
    if (std::current_exception()) throw;
  } catch (const std::bad_alloc&) {
    ExitOutOfMemory();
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
  } catch (const std::bad_alloc&) {
    SayOutOfMemory();
  } catch (const std::exception& exception) {
    std::fprintf(stderr, "isoprof: %s\n", exception.what());
  }
  return failure_code;
}

}  // namespace isoprof
