#include "api/core/library.h"

#include <new>
#include <vector>

#include "api/core/in_process.h"
#include "api/core/messages.h"
#include "api/core/vm_thread.h"
#include "base/attempt.h"
#include "base/fast_thread_local.h"
#include "compat/this_process.h"
#include "in_target/interrupter/interrupter.h"
#include "in_target/region/tallies.h"
#include "model/frame_layout_rules.h"

namespace isoprof {

std::atomic<Liveness*> g_liveness;

namespace {

const unsigned char kAllOff[ISOPROF_MAX_STREAMS] = {};

// Orders init, shutdown and a child's revival. It is recursive for the hooks and the log callback.
std::recursive_mutex& LifecycleMutex() {
  // It takes no memory from the heap, and is never destroyed.
  alignas(std::recursive_mutex) static char room[sizeof(std::recursive_mutex)];
  static auto* const mutex = new (room) std::recursive_mutex;
  return *mutex;
}
int g_init_count = 0;
uint64_t g_last_epoch = 0;
int g_signal = 0;

// The tables that a fork handler locked, and that a child has yet to copy from.
ISOPROF_FAST_THREAD_LOCAL VmTables* t_forking_tables = nullptr;
ISOPROF_FAST_THREAD_LOCAL bool t_forking_live = false;
std::atomic<VmTables*> g_parent_tables;
std::atomic<bool> g_child_is_live;

void BeforeFork() {
  t_forking_tables = g_liveness.load()->tables;
  if (!t_forking_tables) return;
  Guarded(SaveThreadForFork);
  t_forking_tables->mutex.lock();
  t_forking_live = g_liveness.load()->epoch != 0;
}

void AfterForkInParent() {
  if (t_forking_tables) t_forking_tables->mutex.unlock();
}

// Most children only exec, so the work waits for the first call.
void AfterForkInChild() {
  new (&LifecycleMutex()) std::recursive_mutex;
  ResetLogCallsInChild();
  g_liveness.load()->epoch = 0;
  g_liveness.load()->tables = nullptr;
  if (!t_forking_tables) return;
  t_forking_tables->mutex.unlock();
  t_forking_tables->region.memory().Disown();
  g_parent_tables = t_forking_tables;
  g_child_is_live = t_forking_live;
}

// Without it BPF and the timeline still work, so a failure is only logged.
void StartSampler(VmTables& tables) {
  const Status started = Attempt([&] { return StartInterrupter(tables.region, g_signal); });
  if (!started.ok()) Log(started.error().message);
}

void HandOver(VmTables& tables) {
  const std::string address = TrustedEnvironment(ISOPROF_HANDOVER_VARIABLE);
  if (!address.empty()) {
    tables.streams.ExpectRecorder(TrustedEnvironment("ISOPROF_STREAMS"));
    const Status sent = Attempt([&] { return tables.region.memory().HandOver(address); });
    if (!sent.ok()) {
      tables.streams.StopExpecting();
      Log(sent.error().message);
    }
    AwaitSamplingOfAllocations(tables.region);
  }
  tables.region.memory().Advertise();
}

// Fails if the process has another.
Status DescribeFrames(VmTables& tables, const std::string& layout) {
  const std::lock_guard lock(tables.mutex);
  if (tables.frame_layout == 0 && !layout.empty())
    Publish(tables.region->header.frame_layout, tables.frame_layout = tables.names.Intern(layout));
  if (layout.empty() || tables.names.Text(tables.frame_layout) == layout) return {};
  return Error{"this process has given another frame layout already, and can have only one"};
}

// Its bytes, or none.
Result<std::string> ReadFrameLayout(const isoprof_frame_layout* given) {
  if (!given) return std::string();
  ISOPROF_TRY(CheckSize(given));
  const isoprof_frame_layout layout = ReadOptions(given);
  ISOPROF_TRY(CheckFrameLayout(layout));
  return std::string(reinterpret_cast<const char*>(&layout), sizeof layout);
}

// The recorder gets the layout with the region, so that the first sample has its frames.
Status MakeTables(Liveness& liveness, const std::string& layout = {}) {
  in_process::OnPrepare();
  ISOPROF_ASSIGN(OwnRegion region, OwnRegion::Create());
  auto tables = std::make_unique<VmTables>(std::move(region));
  if (const VmTables* parent = g_parent_tables) tables->InheritFrom(*parent);
  (void)DescribeFrames(*tables, layout);
  // Leak checkers do not look in the page that holds `liveness`. From here on the sampler uses the
  // tables, so no failure may free them.
  static auto* const reachable = new std::vector<std::unique_ptr<VmTables>>;
  VmTables& made = *reachable->emplace_back(std::move(tables));
  StartSampler(made);
  if (const Status handed = Attempt([&] { HandOver(made); }); !handed.ok())
    Log(handed.error().message);
  isoprof_stream_flags = made.region->switches.flags;
  liveness.tables = &made;
  return {};
}

Status Prepare(const std::string& layout) {
  if (!g_liveness) {
    void* memory = AllocateWipedOnFork(sizeof(Liveness));
    if (!memory) return Error{"no memory for the library's state"};
    g_liveness = new (memory) Liveness;
    AtFork(BeforeFork, AfterForkInParent, AfterForkInChild);
  }
  VmTables* tables = g_liveness.load()->tables;
  if (!tables) return MakeTables(*g_liveness, layout);
  StartSampler(*tables);
  const std::lock_guard lock(tables->mutex);
  tables->slots.HideOpenSpans();
  return {};
}

VmTables* ReviveChild(Liveness& liveness) {
  const std::lock_guard lock(LifecycleMutex());
  if (!liveness.tables && g_child_is_live) {
    const Status made = Attempt([&] { return MakeTables(liveness); });
    if (made.ok()) liveness.epoch = ++g_last_epoch;
    g_child_is_live = false;
    Log(made.ok() ? std::string_view("this forked child has a region of its own")
                  : made.error().message);
    if (made.ok()) in_process::OnChildRevived();
  }
  return liveness.epoch != 0 ? liveness.tables.load() : nullptr;
}

isoprof_status Init(const isoprof_options* options) {
  if (const Status sized = CheckSize(options); !sized.ok())
    return Refuse(ISOPROF_ERROR_ARGUMENT, sized.error().message);
  const Result<std::string> layout = ReadFrameLayout(ReadOptions(options).frame_layout);
  if (!layout.ok()) return Refuse(ISOPROF_ERROR_ARGUMENT, layout.error().message);
  LiveTables();
  // Outside our lock, for which a library's constructor may wait while it holds the loader's.
  if (!TrustedEnvironment(ISOPROF_HANDOVER_VARIABLE).empty()) AnnounceToPreloadedSampler();
  const std::lock_guard lock(LifecycleMutex());
  if (VmTables* tables = g_liveness ? g_liveness.load()->tables.load() : nullptr) {
    if (const Status described = DescribeFrames(*tables, *layout); !described.ok())
      return Refuse(ISOPROF_ERROR_STATE, described.error().message);
  }
  if (g_init_count > 0) {
    ++g_init_count;
    return ISOPROF_OK;
  }
  ConfigureLog(options);
  const int asked = ReadOptions(options).signal;
  const Result<int> signal =
      ParseSamplingSignal(asked == ISOPROF_NO_SIGNAL ? "none"
                          : asked != 0               ? std::to_string(asked)
                                                     : TrustedEnvironment("ISOPROF_SIGNAL"));
  if (!signal.ok()) return Refuse(ISOPROF_ERROR_ARGUMENT, signal.error().message);
  g_signal = *signal;
  if (const Status ready = Prepare(*layout); !ready.ok())
    return Refuse(ISOPROF_ERROR_SYSTEM, ready.error().message);
  g_init_count = 1;
  g_liveness.load()->epoch = ++g_last_epoch;
  Log("initialized, version " ISOPROF_VERSION);
  Guarded(in_process::OnInit);
  return ISOPROF_OK;
}

void LogTallies(const VmTables& tables) {
  for (size_t i = 0; i < kRegionTallyNames.size(); ++i) {
    const uint64_t total = Acquire(tables.region->header.tallies[i]);
    if (total != 0) Log(std::string(kRegionTallyNames[i]) + ": " + std::to_string(total));
  }
}

void Shutdown() {
  VmTables* tables = LiveTables();
  if (!tables) return;
  std::unique_lock lock(LifecycleMutex());
  if (g_init_count == 0 || --g_init_count > 0) return;
  Guarded(in_process::OnShutdown);
  StopInterrupterIfUnused();
  {
    const std::lock_guard tables_lock(tables->mutex);
    g_liveness.load()->epoch = 0;
    tables->slots.UnlistAll();
    Guarded([&] { tables->isolates.DestroyAll(); });
    Guarded([&] { tables->code.RemoveAll(); });
    Guarded([&] { tables->streams.UnforceAll(); });
  }
  Guarded([&] { LogTallies(*tables); });
  Log("shut down");
  ConfigureLog(nullptr);
  lock.unlock();
  // After this, the host may free what its log callback uses.
  AwaitLogCalls();
}

}  // namespace

VmTables* LiveTables() {
  Liveness* liveness = g_liveness.load(std::memory_order_acquire);
  if (!liveness) return nullptr;
  if (liveness->epoch.load(std::memory_order_acquire) != 0)
    return liveness->tables.load(std::memory_order_relaxed);
  // A child that skipped the handlers may hold anyone's locks, and so stays shut down.
  if (g_child_is_live) return ReviveChild(*liveness);
  // Another thread may just have revived this child.
  return liveness->epoch != 0 ? liveness->tables.load() : nullptr;
}

void CountException() noexcept {
  const Liveness* liveness = g_liveness;
  if (const VmTables* tables = liveness ? liveness->tables.load() : nullptr)
    tables->region.Tally(ISOPROF_TALLY_OUT_OF_MEMORY);
}

isoprof_status RefuseForException(const std::exception* exception) noexcept {
  CountException();
  const Error error = exception ? ErrorOf(*exception) : Error{"out of memory"};
  try {
    return Refuse(ISOPROF_ERROR_SYSTEM, error.message);
  } catch (const std::exception&) {
    return ISOPROF_ERROR_SYSTEM;  // the host's log has thrown
  }
}

}  // namespace isoprof

using isoprof::Guarded;
using isoprof::VmTables;
using isoprof::WithTables;

const volatile unsigned char* volatile isoprof_stream_flags = isoprof::kAllOff;

isoprof_status isoprof_init(const isoprof_options* options) {
  return isoprof::GuardedStatus([&] { return isoprof::Init(options); });
}

void isoprof_shutdown(void) { Guarded(isoprof::Shutdown); }

const char* isoprof_version(void) { return ISOPROF_VERSION; }

int64_t isoprof_now(void) { return isoprof::MonotonicNow(); }

isoprof_name isoprof_intern(const char* utf8) { return isoprof_intern_function(utf8, nullptr, 0); }

isoprof_name isoprof_intern_function(const char* utf8, const char* file, uint32_t line) {
  return WithTables([&](VmTables& tables) -> isoprof_name {
    if (!utf8) return tables.region.Tally(ISOPROF_TALLY_NULL_ARGUMENT), 0;
    const isoprof_name file_name =
        file && *file ? tables.names.Intern(tables.region.Bounded(file)) : 0;
    return tables.names.Intern(tables.region.Bounded(utf8), file_name, line);
  });
}

isoprof_name isoprof_intern_brief(const char* utf8) {
  return WithTables([&](VmTables& tables) -> isoprof_name {
    if (!utf8) return tables.region.Tally(ISOPROF_TALLY_NULL_ARGUMENT), 0;
    return tables.code.AddBriefName(tables.region.Bounded(utf8));
  });
}

void isoprof_release_brief(isoprof_name name) {
  if (name != 0) WithTables([&](VmTables& tables) { tables.code.RemoveBriefName(name); });
}
