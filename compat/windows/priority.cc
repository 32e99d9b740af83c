#include "compat/priority.h"

namespace isoprof {

void HurryCurrentThread() {}
void RelaxCurrentThread() {}

}  // namespace isoprof
