// Where the core tells the in-process recorder what happened. libisoprof and libisoprof-core each
// define these, with the API's calls for recording. They are called with the tables unlocked.
#pragma once

#include <cstdint>

namespace isoprof::in_process {

// Before the first init or a child's revival takes effect, which an exception from here prevents.
void OnPrepare();
// After the first init, and before the last shutdown takes effect.
void OnInit();
void OnShutdown();
// In a forked child, at its first call, once it has a region of its own.
void OnChildRevived();

// On the thread itself, also when it exits.
void OnThreadUnregistered();
void OnIsolateDestroyed(uint64_t isolate);

}  // namespace isoprof::in_process
