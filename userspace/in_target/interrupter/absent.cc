// For a system without signals, where the recorder suspends threads and needs nothing in the
// target.
#include "in_target/interrupter/allocations.h"
#include "in_target/interrupter/interrupter.h"

namespace isoprof {

Result<int> ParseSamplingSignal(std::string_view) { return 0; }
void AnnounceToPreloadedSampler() {}
Status StartInterrupter(const OwnRegion&, int) { return {}; }
void StopInterrupterIfUnused() {}
void AwaitSamplingOfAllocations(const OwnRegion&) {}

uint64_t AllocationPeriod() { return 0; }
bool CaptureAllocation(uint64_t, uint64_t, uint64_t) { return false; }
void ReportFree(uint64_t) {}

}  // namespace isoprof
