// The system's libraries have no files. They lie in dyld's shared cache, which every process of
// one CPU type maps at the same address.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" const void* _dyld_get_shared_cache_range(size_t* size);

namespace isoprof {

// The end of the cache if `address` lies in it, else 0.
inline uint64_t SharedCacheEnd(uint64_t address) {
  size_t size = 0;
  const auto start = reinterpret_cast<uint64_t>(_dyld_get_shared_cache_range(&size));
  return address - start < size ? start + size : 0;
}

}  // namespace isoprof
