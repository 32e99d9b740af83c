// Go sets a handler for every signal, and uses SIGURG to preempt goroutines. If one of its own were
// merged with a sampling signal, it would wait for good. So sampling moves to another signal, with
// a handler above Go's.
#pragma once

#include <signal.h>

namespace isoprof {

// Whether this is the handler of a Go whose threads are the C library's. On the threads that Go
// makes by itself, even errno would lie in Go's memory.
bool IsHandlerOfGoWithC(const struct sigaction& action);

}  // namespace isoprof
