// The allocator of one Lua state. It tells isoprof of every block, and gives each function room for
// a name, which Lua's own have none of.
#pragma once

#include <cstddef>
#include <string>
#include <unordered_set>

#include "internals.h"

struct NamedProto {
  Proto proto;
  const char* name;  // both null until its chunk has been loaded
  const char* file;
};

// It must outlive its state.
class Heap {
 public:
  // A lua_Alloc, whose data is the heap.
  static void* Allocate(void* heap, void* block, size_t old_size, size_t size);

  const char* Keep(std::string text) { return texts_.insert(std::move(text)).first->c_str(); }

 private:
  std::unordered_set<std::string> texts_;
};
