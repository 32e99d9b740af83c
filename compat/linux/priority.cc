#include "compat/priority.h"

#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <sstream>

#include "base/units.h"
#include "compat/file.h"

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

std::optional<int64_t> CpuTimeOfOthers() {
  const Result<std::string> stat = ReadWholeFile("/proc/stat");
  if (!stat.ok()) return std::nullopt;
  std::istringstream fields(*stat);
  std::string name;
  int64_t user = 0, nice = 0, system = 0, idle = 0, waiting = 0, irq = 0, soft_irq = 0, stolen = 0;
  if (!(fields >> name >> user >> nice >> system >> idle >> waiting >> irq >> soft_irq >> stolen))
    return std::nullopt;
  return (user + nice + system + irq + soft_irq + stolen) * (kSecond / sysconf(_SC_CLK_TCK)) -
         std::clock() * (kSecond / CLOCKS_PER_SEC);
}

}  // namespace isoprof
