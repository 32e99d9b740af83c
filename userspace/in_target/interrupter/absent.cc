// For a system without signals, where the recorder suspends threads and needs nothing in the
// target.
#include "in_target/interrupter/interrupter.h"

namespace isoprof {

Result<int> ParseSamplingSignal(std::string_view) { return 0; }
void AnnounceToPreloadedSampler() {}
Status StartInterrupter(const OwnRegion&, int) { return {}; }
void StopInterrupterIfUnused() {}

}  // namespace isoprof
