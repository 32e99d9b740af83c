// The fallback's thread inside a POSIX process. It sleeps until a recorder, in the process or
// outside, makes a request in the region; then it signals the threads once a period.
//
// There is one for the process. The caller orders these calls.
#pragma once

#include <functional>
#include <string_view>

#include "base/result.h"
#include "in_target/region/own_region.h"

namespace isoprof {

// A number or a name, such as "SIGPROF" or "usr2"; empty for the default. "none" gives 0.
Result<int> ParseSamplingSignal(std::string_view text);

// Tells the preloaded library, if there is one, that libisoprof samples this process. It takes the
// loader's lock.
void AnnounceToPreloadedSampler();
// Registers the fork handlers, which StartInterrupter otherwise does.
void PrepareInterrupterForForks();
// Does nothing if it runs already, or `signal` is 0. `region` must never be freed.
Status StartInterrupter(const OwnRegion& region, int signal);
// Leaves it running while a recorder has a request.
void StopInterrupterIfUnused();
// Runs `work` while the thread is gone, and then starts it anew. Any thread may call this.
void WithoutInterrupter(const std::function<void()>& work);
// If a recorder has asked for allocations, this returns once the next one can be sampled.
void AwaitSamplingOfAllocations(const OwnRegion& region);

}  // namespace isoprof
