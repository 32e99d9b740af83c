// All that runs while a thread is suspended. That thread may hold any lock of this process, the
// heap's and the loader's too, so this takes none; a test holds the list of symbols that it needs.
#pragma once

#include <windows.h>

#include "bpf/region.h"
#include "in_target/region/recipe_bench.h"

namespace isoprof {

// Room for the largest capture.
struct ThreadCopy {
  isoprof_capture capture;
  isoprof_interpreter_frame frames[ISOPROF_MAX_INTERPRETER_FRAMES];
  char stack[ISOPROF_MAX_STACK_BYTES];
  RecipeBench bench;  // its run has the findings
  // Of QueryPerformanceCounter: when the thread had been told to stop, and while it stood still,
  // just before it was resumed.
  LARGE_INTEGER stopped, resumed;
};

// The part of a stack that is in use, as a thread's information block has it.
struct StackRange {
  uint64_t top = 0;
  uint64_t limit = 0;
};

struct CopyOrder {
  HANDLE process;
  HANDLE thread;
  uint32_t pid;
  uint32_t tid;
  bool is_own_process;
  bool registered_only;
  const isoprof_region* region;  // or null
  uint64_t information_block;    // its address in the process
  uint32_t most_stack_bytes;
  const isoprof_recipe* recipe;  // or null
};

// Whether the thread's slot lets it be sampled. While the thread runs, that is only a hint.
bool MayBeSampled(const CopyOrder& order);

// Suspends, copies and resumes. Returns false if the thread has ended, or may not be sampled.
// `known` is what the last call left there. The capture's time, weight, code and offsets are unset.
bool CopyThread(const CopyOrder& order, StackRange& known, ThreadCopy& copy);

}  // namespace isoprof
