// How the interrupter sees and signals the other threads of its own process, on POSIX systems.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/mapping.h"

namespace isoprof {

// Names the calling thread and makes its wake-ups prompt. Where it can, it also gives the thread a
// table of descriptors of its own, so that those it opens never get in the program's way.
void BecomeInterrupter(const char* name);

std::vector<uint32_t> ListOwnThreads();
// Far cheaper than the list.
size_t CountOwnThreads();
bool IsMainThread();
std::string OwnThreadName(uint32_t tid);
// Nothing once the thread has exited.
std::optional<int64_t> OwnThreadCpuTime(uint32_t tid);
// Running, or waiting for a CPU.
bool OwnThreadIsRunnable(uint32_t tid);
void SignalThread(uint32_t tid, int signal, void* token);

// At least those that start below `limit`.
std::vector<Mapping> ListOwnMappings(uint64_t limit);
// Changes when a library is loaded or unloaded. It may take the loader's lock.
uint64_t LoadedCodeVersion();
// An address above all that was loaded since then. It may take the loader's lock.
uint64_t EndOfCodeLoadedSince(uint64_t version);
// A number that stays the same until the process execs.
uint64_t ImageToken();

// `word` may be in shared memory. The wait ends on a wake-up, at the deadline on the monotonic
// clock, at once if `word` is not `seen`, or sooner.
void WaitOnWord(const uint32_t& word, uint32_t seen, std::optional<int64_t> deadline_ns);
void WakeWord(uint32_t& word);

}  // namespace isoprof
