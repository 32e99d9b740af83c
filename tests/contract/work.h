// The functions that the tests look for in stacks. They are optimized and keep no frame pointer.
#pragma once

#include <isoprof/isoprof.h>

#include <cstddef>
#include <cstdint>

// Each function starts at a multiple of this, and WorkA and WorkB are no longer.
constexpr size_t kFunctionBytes = 256;
// WorkA and WorkB hold this in a register while they loop.
constexpr uint64_t kMultiplier = 0x5851f42d4c957f2d;

extern "C" {

// Leaves that take the same time: about a millisecond for each unit.
void WorkA(int units);
void WorkB(int units);

// Calls WorkA under `depth` frames of itself.
void Recurse(int depth);
// Calls WorkA from CompareSlowly, through the C library's qsort.
void SortSlowly();
// Calls WorkA from HandleSlowly, the handler of a signal that it raises.
void RaiseSignal();

// Pushes `outer` at line 12 and `inner`, and calls CallBuiltin. That calls RunCallback, which
// pushes `callback` and calls WorkA. Only RunScript restores the depth, as after a longjmp.
void RunScript(isoprof_name outer, isoprof_name inner, isoprof_name callback);

// Stands for the loop of an interpreter, and calls WorkA.
void RunLoop();

// Where the stack of a function that the caller calls begins, roughly.
uintptr_t StackPosition();
}
