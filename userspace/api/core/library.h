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
#include "base/throwing.h"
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
// Another thread may shut down between two calls, so keep the result; the tables are never freed.
VmTables* LiveTables();

void CountException() noexcept;
// Keeps the cause for isoprof_last_error. `exception` is null if memory ran out before the call.
isoprof_status RefuseForException(const std::exception* exception) noexcept;

// Runs the body of an API call. No exception leaves it: then it gives `failed`.
template <typename Body, typename Value>
Value Guarded(Body body, Value failed) noexcept {
  try {
    if (CanThrow()) return body();
  } catch (const std::exception&) {
    // Counted below.
  }
  CountException();
  return failed;
}

// The same for a call that returns a status.
template <typename Body>
isoprof_status GuardedStatus(Body body) noexcept {
  try {
    return CanThrow() ? body() : RefuseForException(nullptr);
  } catch (const std::exception& exception) {
    return RefuseForException(&exception);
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
    if (!CanThrow()) return CountException(), Value();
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
