// What compilers spell differently.
#pragma once

// For the rare path of a hot call, whose usual path then needs no stack frame.
#ifdef _MSC_VER
#define ISOPROF_NOINLINE __declspec(noinline)
#else
#define ISOPROF_NOINLINE __attribute__((noinline))
#endif
