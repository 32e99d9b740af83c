// A CPU with no port: samples have tags and interpreter frames, and no native ones.
#include "compat/signal_safe.h"

namespace isoprof::signal_safe {

uint64_t ReadContext(const void*, isoprof_capture&) { return 0; }
bool WasBlocked(const isoprof_capture&, uint32_t) { return false; }

}  // namespace isoprof::signal_safe
