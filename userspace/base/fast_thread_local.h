// A thread-local variable that needs no call and no memory to be reached.
#pragma once

#include <cstdlib>

// glibc keeps room for a few such variables in libraries that dlopen loads, and they cost no call.
#ifdef __GLIBC__
#define ISOPROF_FAST_THREAD_LOCAL constinit thread_local __attribute__((tls_model("initial-exec")))
#else
#define ISOPROF_FAST_THREAD_LOCAL constinit thread_local
#endif
