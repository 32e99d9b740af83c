// Puts samples of allocations, and the frees of their blocks, into the fallback's ring. These run
// on the VM's threads, perhaps inside its allocator, so they take no lock and allocate nothing.
#pragma once

#include <cstdint>

namespace isoprof {

// In bytes. It is 0 while no recorder wants allocations.
uint64_t AllocationPeriod();

// Takes a capture of the calling thread. Returns whether that is in the ring.
bool CaptureAllocation(uint64_t block, uint64_t weight, uint64_t caller_sp);
void ReportFree(uint64_t block);

}  // namespace isoprof
