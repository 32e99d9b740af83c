// Where a Dart VM keeps what is read at the tick. It publishes no offsets, and they differ between
// versions and between the JIT and the AOT runtime. So each is found by the shape of what lies
// there.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtimes/dart/heap.h"

namespace isoprof::dart {

// How far below the thread pointer the variable may lie that holds the VM's Thread.
constexpr int kThreadLocalBytes = 256;
constexpr int kThreadBytes = 4096;

struct Layout {
  bool is_complete() const { return slot != 0 && vm_tag != 0; }

  int slot = 0;      // from the thread pointer to that variable; 0 if it has not been found yet
  int isolate = 0;   // in a Thread
  int owner = 0;     // in a Thread: the isolate too, even while the VM hides that; 0 for none
  int vm_tag = 0;    // in a Thread; 0 if it has not been found yet
  int mutator = 0;   // in an Isolate: the Thread that runs it
  int name = 0;      // in an Isolate: a C string, and then its port
  int user_tag = 0;  // its id, and then its object
  bool has_user_tag_in_thread = false;  // else in the Isolate
  HeapFormat heap;
};

// A port is a random number of 53 bits, of which the lowest two are set.
inline bool IsPort(uint64_t word) { return word % 4 == 3 && word >> 53 == 0; }

// A Thread as it was at one moment.
struct ThreadCopy {
  int slot = 0;
  uint64_t address = 0;
  std::vector<uint64_t> words;  // if there are none, it is read as it is now
};

// These give nothing unless the thread, or one of the threads, runs an isolate.
std::optional<Layout> FindLayout(TargetMemory& memory, ThreadCopy thread);
std::optional<Layout> FindLayout(TargetMemory& memory,
                                 const std::vector<uint64_t>& thread_pointers);

// The ids count from this, which is that of the tag that an isolate starts with.
constexpr uint64_t kDefaultUserTag = 0x4096;
// Empty unless the object is a UserTag with that id.
std::string LabelOfUserTag(const Heap& heap, uint64_t object, uint64_t id);

}  // namespace isoprof::dart
