#include "tests/support/counted_heap.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

namespace {

struct alignas(16) Header {
  size_t bytes;
};

size_t g_live_bytes = 0;
size_t g_peak_bytes = 0;

}  // namespace

size_t LiveHeapBytes() { return g_live_bytes; }

size_t TakePeakHeapBytes() { return std::exchange(g_peak_bytes, g_live_bytes); }

void* operator new(size_t size, const std::nothrow_t&) noexcept {
  auto* header = static_cast<Header*>(std::malloc(sizeof(Header) + size));
  if (!header) return nullptr;
  g_live_bytes += header->bytes = sizeof(Header) + size;
  g_peak_bytes = std::max(g_peak_bytes, g_live_bytes);
  return header + 1;
}

void* operator new(size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
  if (!memory) return;
  Header* header = static_cast<Header*>(memory) - 1;
  g_live_bytes -= header->bytes;
  std::free(header);
}

void operator delete(void* memory, size_t) noexcept { operator delete(memory); }
