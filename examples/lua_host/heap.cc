#include "heap.h"

#include <isoprof/isoprof.h>

#include <cstdlib>

void* Heap::Allocate(void*, void* block, size_t old_size, size_t size) {
  // For a new object, Lua passes its type in the place of the old size.
  const bool is_proto = !block && old_size == kTypeOfProto;
  if (block) isoprof_deallocation(block);
  if (size == 0) return std::free(block), nullptr;
  block = is_proto ? std::calloc(1, sizeof(NamedProto)) : std::realloc(block, size);
  if (block) isoprof_allocation(block, size);
  return block;
}
