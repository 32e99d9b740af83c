// Replaces operator new, to count the bytes that a program of one thread holds.
#pragma once

#include <cstddef>

// Includes 16 bytes for each allocation, as an allocator's own records and padding.
size_t LiveHeapBytes();
// The most that was live since the last call.
size_t TakePeakHeapBytes();
