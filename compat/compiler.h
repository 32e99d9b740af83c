// What compilers spell differently.
#pragma once

// For the rare path of a hot call, whose usual path then needs no stack frame.
#ifdef _MSC_VER
#define ISOPROF_NOINLINE __declspec(noinline)
#else
#define ISOPROF_NOINLINE __attribute__((noinline))
#endif

// Starts to load a cache line. The address need not be valid.
#ifdef _MSC_VER
#define ISOPROF_PREFETCH(address) static_cast<void>(address)
#else
#define ISOPROF_PREFETCH(address) __builtin_prefetch(address)
#endif

// For a hot function that is made of many small templates, all of which are then inlined.
#ifdef _MSC_VER
#define ISOPROF_FLATTEN
#else
#define ISOPROF_FLATTEN __attribute__((flatten))
#endif
