#include "compat/priority.h"

#include <sys/resource.h>

#include <atomic>

namespace isoprof {
namespace {

constexpr int kNeverHurried = 100;
std::atomic<int> g_ordinary_nice = kNeverHurried;

}  // namespace

// On Linux, these calls act on the calling thread alone.
void HurryCurrentThread() {
  // Ten steps give nine times the share of an ordinary thread.
  constexpr int kSteps = 10;
  const int nice = getpriority(PRIO_PROCESS, 0);
  if (setpriority(PRIO_PROCESS, 0, nice - kSteps) == 0) g_ordinary_nice = nice;
}

void RelaxCurrentThread() {
  if (g_ordinary_nice != kNeverHurried) setpriority(PRIO_PROCESS, 0, g_ordinary_nice);
}

}  // namespace isoprof
