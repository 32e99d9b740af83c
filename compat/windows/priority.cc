#include "compat/priority.h"

namespace isoprof {

void HurryCurrentThread() {}
void RelaxCurrentThread() {}
std::optional<int64_t> CpuTimeOfOthers() { return std::nullopt; }

}  // namespace isoprof
