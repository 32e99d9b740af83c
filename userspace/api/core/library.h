// The state of the library as a whole. The tables are made by the first isoprof_init and never
// freed, so a thread may still be inside a call when another shuts the library down.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <string>
#include <type_traits>

#include "base/result.h"
#include "in_target/timeline/vm_tables.h"
#include "isoprof/isoprof.h"

namespace isoprof {

// Lies in memory that a fork wipes, so a child never takes its parent's region for its own.
struct Liveness {
  std::atomic<uint64_t> epoch;  // 0 while shut down; each first init gives a new one
  std::atomic<VmTables*> tables;
};

// Null before the first init.
extern std::atomic<Liveness*> g_liveness;

// The tables, or null unless the library is initialized. In a forked child, the first call gives
// the child a region of its own.
VmTables* LiveTables();

void CountException() noexcept;

// Runs the body of an API call. No exception leaves it: then it gives `failed`.
template <typename Body, typename Value>
Value Guarded(Body body, Value failed) noexcept {
  try {
    return body();
  } catch (const std::exception&) {
    CountException();
    return failed;
  }
}

template <typename Body>
void Guarded(Body body) noexcept {
  Guarded([&] { return body(), 0; }, 0);
}

// Runs `body(tables)` under their lock. Gives 0 unless the library is initialized.
template <typename Body, typename Value = std::invoke_result_t<Body, VmTables&>>
Value WithTables(Body body) noexcept {
  try {
    if (VmTables* tables = LiveTables()) {
      const std::lock_guard lock(tables->mutex);
      if (g_liveness.load()->epoch.load() != 0) return body(*tables);
    }
  } catch (const std::exception&) {
    CountException();
  }
  return Value();
}

}  // namespace isoprof
