// Ends a command that runs out of memory with a message and its usual failure code, where it would
// otherwise abort.
#pragma once

namespace isoprof {

// Returns the exit code of `run`. An exception unwinds it, which removes its unfinished files, and
// then gives `failure_code`. So does std::bad_alloc on another thread, but without unwinding.
int RunWithLastResort(int (*run)(int argc, char** argv), int argc, char** argv, int failure_code);

// The same for the time before main(), when there is nothing to unwind and maybe no memory for an
// exception. It holds until RunWithLastResort() is called.
void ExitWhenMemoryRunsOut(int failure_code) noexcept;

}  // namespace isoprof
