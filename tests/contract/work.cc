#include "tests/contract/work.h"

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace {

const volatile uint64_t kUnknownMultiplier = kMultiplier;
std::atomic<uint64_t> g_result;

// Each step waits for the last, so a neighbour on the same core hardly changes the speed.
[[gnu::always_inline]] inline void Spin(int units, uint64_t x) {
  const uint64_t multiplier = kUnknownMultiplier;
  for (int step = 0; step < units * 600'000; ++step) x = (x * multiplier) ^ (x >> 7);
  g_result.store(x, std::memory_order_relaxed);
}

// The compiler can neither clone nor unroll what it calls through this.
void (*const volatile kRecurse)(int) = Recurse;

}  // namespace

extern "C" {

[[gnu::noinline]] void WorkA(int units) { Spin(units, 1); }
[[gnu::noinline]] void WorkB(int units) { Spin(units, 2); }

[[gnu::noinline]] void Recurse(int depth) { depth > 1 ? kRecurse(depth - 1) : WorkA(1); }

int CompareSlowly(const void*, const void*) {
  WorkA(1);
  return 0;
}

void SortSlowly() {
  int items[2] = {};
  std::qsort(items, 2, sizeof(int), CompareSlowly);
}

void HandleSlowly(int) { WorkA(1); }

void RaiseSignal() {
  std::signal(SIGTERM, HandleSlowly);
  std::raise(SIGTERM);
  std::signal(SIGTERM, SIG_DFL);
}

[[gnu::noinline]] void RunCallback(isoprof_name callback) {
  const char anchor = 0;
  isoprof_frame_push(callback, &anchor);
  WorkA(1);
}

[[gnu::noinline]] void CallBuiltin(isoprof_name callback) { RunCallback(callback); }

void RunScript(isoprof_name outer, isoprof_name inner, isoprof_name callback) {
  const uint32_t depth = isoprof_frame_push(outer, nullptr);
  isoprof_frame_set_line(12);
  isoprof_frame_push(inner, nullptr);
  CallBuiltin(callback);
  isoprof_frame_restore(depth);
}

[[gnu::noinline]] void RunLoop() { WorkA(1); }

uintptr_t StackPosition() { return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)); }
}
