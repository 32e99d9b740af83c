// The API's calls for isolates and generated code.
#include "api/core/in_process.h"
#include "api/core/vm_thread.h"
#include "in_target/region/activity.h"

using isoprof::CurrentThread;
using isoprof::Role;
using isoprof::VmTables;
using isoprof::VmThread;
using isoprof::WithTables;

namespace {

template <typename Body>
auto WithEntry(VmTables* tables, isoprof_isolate isolate, Body body) {
  isoprof_isolate_entry* entry = tables ? tables->isolates.Find(isolate) : nullptr;
  return entry ? body(*tables, *entry) : decltype(body(*tables, *entry))();
}

template <typename Body>
ISOPROF_NOINLINE auto WithEntryOnNewThread(isoprof_isolate isolate, Body body) {
  return WithEntry(isoprof::Guarded(isoprof::LiveTables, static_cast<VmTables*>(nullptr)), isolate,
                   body);
}

// Runs `body(tables, entry)` for a live isolate, without the lock. Gives 0 otherwise.
template <typename Body>
auto WithIsolate(isoprof_isolate isolate, Body body) {
  VmThread* thread = isoprof::ReadyThread();
  return thread ? WithEntry(&thread->tables, isolate, body) : WithEntryOnNewThread(isolate, body);
}

void SetBit(isoprof_isolate isolate, uint64_t bit, bool on) {
  WithIsolate(isolate, [&](VmTables& tables, isoprof_isolate_entry& entry) {
    tables.isolates.SetBit(entry, bit, on);
  });
}

std::string_view NameOrDefault(const VmTables& tables, const char* name) {
  if (!name) tables.region.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
  return name && *name ? tables.region.Bounded(name) : "[unnamed]";
}

uint64_t Address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

}  // namespace

isoprof_isolate isoprof_isolate_create(const char* name) {
  return WithTables(
      [&](VmTables& tables) { return tables.isolates.Create(NameOrDefault(tables, name)); });
}

void isoprof_isolate_destroy(isoprof_isolate isolate) {
  if (WithTables([&](VmTables& tables) { return tables.isolates.Destroy(isolate), true; })) {
    isoprof::Guarded([&] { isoprof::in_process::OnIsolateDestroyed(isolate); });
  }
}

void isoprof_visit_isolates(bool (*visitor)(isoprof_isolate, const char*, void*), void* data) {
  const auto isolates = WithTables([&](VmTables& tables) {
    if (!visitor) tables.region.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
    return tables.isolates.List();
  });
  for (const auto& [handle, name] : isolates) {
    if (!visitor || !visitor(handle, name.c_str(), data)) return;
  }
}

isoprof_scope isoprof_isolate_enter(isoprof_isolate isolate) {
  VmThread* thread = CurrentThread();
  return thread ? thread->Enter(isolate, Role::kMutator) : 0;
}

isoprof_scope isoprof_isolate_enter_as_helper(isoprof_isolate isolate) {
  VmThread* thread = CurrentThread();
  return thread ? thread->Enter(isolate, Role::kHelper) : 0;
}

void isoprof_isolate_exit(isoprof_scope scope) {
  // An enter that failed has been counted already.
  if (VmThread* thread = scope != 0 ? CurrentThread() : nullptr) thread->Exit(scope);
}

void isoprof_isolate_set_paused(isoprof_isolate isolate, bool paused) {
  SetBit(isolate, ISOPROF_ISOLATE_PAUSED, paused);
}

void isoprof_isolate_set_profiling(isoprof_isolate isolate, bool on) {
  SetBit(isolate, ISOPROF_ISOLATE_OFF, !on);
}

isoprof_name isoprof_isolate_set_user_tag(isoprof_isolate isolate, isoprof_name tag) {
  return WithIsolate(isolate, [=](VmTables&, isoprof_isolate_entry& entry) {
    const isoprof_name previous = isoprof::Acquire(entry.state.user_tag);
    isoprof::Publish(entry.state.user_tag, tag);
    return previous;
  });
}

int64_t isoprof_idle_time(isoprof_isolate isolate) {
  return WithIsolate(isolate, [&](VmTables& tables, isoprof_isolate_entry& entry) {
    const uint64_t activity = isoprof::Acquire(entry.state.activity);
    const uint64_t ticks =
        isoprof::IdleTicksBetween(0, isoprof::IdleTicks(activity, tables.region.Ticks()));
    return static_cast<int64_t>(static_cast<double>(ticks) / tables.region.TicksPerNanosecond());
  });
}

void isoprof_code_add(const void* start, size_t size, const char* name) {
  WithTables([&](VmTables& tables) {
    tables.code.Add(Address(start), size, NameOrDefault(tables, name));
  });
}

void isoprof_code_add_with_source(const void* start, size_t size, const char* name,
                                  const char* file, const isoprof_code_line* lines, size_t count) {
  WithTables([&](VmTables& tables) {
    if (!file || (!lines && count != 0)) tables.region.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
    // With only some of its lines, the rest of the code would get a wrong one.
    if (count > ISOPROF_MAX_CODE_LINES) tables.region.Tally(ISOPROF_TALLY_TEXT_CUT);
    std::string source(tables.region.Bounded(file));
    source += '\0';
    if (lines && count <= ISOPROF_MAX_CODE_LINES)
      source.append(reinterpret_cast<const char*>(lines), count * sizeof *lines);
    tables.code.Add(Address(start), size, NameOrDefault(tables, name), source);
  });
}

void isoprof_code_move(const void* from, const void* to) {
  WithTables([&](VmTables& tables) { tables.code.Move(Address(from), Address(to)); });
}

void isoprof_code_remove(const void* start) {
  WithTables([&](VmTables& tables) { tables.code.Remove(Address(start)); });
}
