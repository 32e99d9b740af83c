#include "in_target/interrupter/interrupter.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <bit>
#include <charconv>
#include <exception>
#include <mutex>
#include <new>
#include <optional>

#include "base/text.h"
#include "base/throwing.h"
#include "base/units.h"
#include "compat/own_threads.h"
#include "compat/this_process.h"
#include "in_target/interrupter/disposition.h"
#include "in_target/interrupter/handler.h"
#include "in_target/interrupter/session.h"

namespace isoprof {
namespace {

constexpr int64_t kShortestPeriod = 20 * kMicrosecond;
// While no thread can be sampled, it only looks for one that can.
constexpr int64_t kIdlePeriod = 10 * kMillisecond;

// With only allocations to sample, it just makes room in the ring and reports new code.
constexpr int64_t kPeriodOfRing = 4 * kMillisecond;

struct Running {
  const OwnRegion& region;
  int signal;
  uint32_t pid = CurrentPid();
  pthread_t thread{};
  std::atomic<bool> stopping = false;
};
std::atomic<Running*> g_running;

// The sum of the live requests. Frees those whose recorders have died.
std::optional<Demand> ReadDemand(const OwnRegion& region) {
  std::optional<Demand> demand;
  for (isoprof_request& request : region->sampling.requests) {
    if (!region.IsHeld(request)) continue;
    if (!demand) {
      demand.emplace().ring_size = std::bit_floor(std::clamp<uint32_t>(
          Acquire(request.ring_size), ISOPROF_MIN_RING_BYTES, ISOPROF_MAX_RING_BYTES));
    }
    const uint32_t wants = Acquire(request.wants);
    const uint64_t period = std::max<uint64_t>(Acquire(request.period), 1);
    if (wants == ISOPROF_WANTS_ALLOCATIONS) {
      uint64_t& bytes = demand->allocation_period_bytes;
      bytes = bytes == 0 ? period : std::min(bytes, period);
    } else {
      demand->time = true;
      demand->period_ns =
          std::min(demand->period_ns, std::max(static_cast<int64_t>(period), kShortestPeriod));
    }
    demand->cursor = std::min(demand->cursor, Acquire(request.cursor));
    demand->wall = demand->wall || wants == ISOPROF_WANTS_WALL_TIME;
    demand->all_threads = demand->all_threads || !Acquire(request.registered_only);
  }
  if (demand && !demand->time) demand->period_ns = kPeriodOfRing;
  return demand;
}

// Returns the time until the next tick. Sampling goes on when there is memory again.
int64_t TickOnce(const OwnRegion& region, Session& session, const Demand& demand) {
  try {
    if (session.Tick(demand)) return demand.period_ns;
  } catch (const std::exception&) {
    region.Tally(ISOPROF_TALLY_OUT_OF_MEMORY);
  }
  return std::max(demand.period_ns, kIdlePeriod);
}

void Serve(Running& running) {
  const uint32_t& wake = running.region->sampling.wake;
  std::optional<Session> session;
  int64_t due_ns = 0;
  for (uint32_t seen = Acquire(wake); !running.stopping; seen = Acquire(wake)) {
    const std::optional<Demand> demand = ReadDemand(running.region);
    if (!demand) {
      session.reset();
      WaitOnWord(wake, seen, std::nullopt);
      continue;
    }
    const int64_t now_ns = MonotonicNow();
    if (!CanThrow()) {
      running.region.Tally(ISOPROF_TALLY_OUT_OF_MEMORY);
      WaitOnWord(wake, seen, now_ns + kIdlePeriod);
      continue;
    }
    if (!session) {
      session.emplace(running.region, running.signal, *demand);
      due_ns = 0;
    }
    // Deadlines are absolute, so that the rate holds; after a stall they start again from now.
    due_ns = std::min(due_ns, now_ns + std::max(demand->period_ns, kIdlePeriod));
    if (now_ns >= due_ns) {
      const int64_t period_ns = TickOnce(running.region, *session, *demand);
      due_ns = due_ns + period_ns > now_ns ? due_ns + period_ns : now_ns + period_ns;
    }
    WaitOnWord(wake, seen, due_ns);
  }
}

void* Run(void* running) {
  BecomeInterrupter("isoprof-timer");
  Serve(*static_cast<Running*>(running));
  return nullptr;
}

// Returns an errno, or 0. It allocates nothing of its own, and so never throws.
int Launch(std::unique_ptr<Running> running) {
  isoprof_sampling& sampling = running->region->sampling;
  running->stopping = false;
  // The thread must never take a signal that is meant for the program.
  const SignalsBlocked blocked;
  const int code = pthread_create(&running->thread, nullptr, Run, running.get());
  if (code == 0) {
    g_running = running.release();
    sampling.image = ImageToken();
  }
  Publish(sampling.has_interrupter, code == 0);
  return code;
}

void Join(Running& running) {
  isoprof_sampling& sampling = running.region->sampling;
  running.stopping = true;
  ++Shared(sampling.wake);
  WakeWord(sampling.wake);
  pthread_join(running.thread, nullptr);
}

void Stop() {
  const std::unique_ptr<Running> running(g_running.exchange(nullptr));
  if (!running) return;
  Publish(running->region->sampling.has_interrupter, 0);
  Join(*running);
}

// A process whose main thread calls pthread_exit ends with its last thread, which must not be ours.
void StopWithMainThread() {
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, [](void*) { Stop(); }) == 0;
  if (has_key && IsMainThread()) pthread_setspecific(key, &key);
}

}  // namespace

void PrepareInterrupterForForks() {
  static const bool registered =
      (AtFork([] { LoaderMutex().lock(); }, [] { LoaderMutex().unlock(); },
              [] {
                LoaderMutex().unlock();
                g_running = nullptr;
                g_handler.allocation_period_bytes = 0;
                g_handler.region = nullptr;
                g_handler.running = 0;
              }),
       true);
  (void)registered;
}

void AnnounceToPreloadedSampler() {
  using GiveWay = void(void (*remove_handler)());
  if (void* entry = dlsym(RTLD_DEFAULT, "isoprof_preload_give_way"))
    reinterpret_cast<GiveWay*>(entry)([] { RemoveHandler(g_handler.signal); });
}

Result<int> ParseSamplingSignal(std::string_view text) {
  std::string name = AsciiLower(Trim(text));
  if (name.starts_with("sig")) name.erase(0, 3);
  // By default SIGURG is ignored, so one that is still pending at an exec kills nobody.
  if (name.empty()) return SIGURG;
  if (name == "none") return 0;
  constexpr std::pair<std::string_view, int> kNamed[] = {{"urg", SIGURG},       {"prof", SIGPROF},
                                                         {"vtalrm", SIGVTALRM}, {"winch", SIGWINCH},
                                                         {"usr1", SIGUSR1},     {"usr2", SIGUSR2}};
  int number = 0;
  if (std::from_chars(name.data(), name.data() + name.size(), number).ptr !=
      name.data() + name.size())
    number = 0;
  for (const auto& [known, signal] : kNamed) {
    if (known == name || signal == number) return signal;
  }
  struct sigaction action {};
  constexpr int kFirstRealTime = 32;
  if (number >= kFirstRealTime && sigaction(number, nullptr, &action) == 0) return number;
  return Error{"cannot sample with the signal '" + Printable(text) +
               "'; use SIGURG, SIGPROF, SIGVTALRM, SIGWINCH, SIGUSR1, SIGUSR2, the number of a "
               "real-time signal, or none"};
}

Status StartInterrupter(const OwnRegion& region, int signal) {
  if (g_running || signal == 0) return {};
  PrepareInterrupterForForks();
  const int code = Launch(std::unique_ptr<Running>(new Running{region, signal}));
  if (code != 0) return SystemError("cannot start the interrupter thread", code);
  StopWithMainThread();
  return {};
}

void AwaitSamplingOfAllocations(const OwnRegion& region) {
  const std::optional<Demand> demand = g_running.load() ? ReadDemand(region) : std::nullopt;
  if (!demand || demand->allocation_period_bytes == 0) return;
  for (int tries = 0; tries < 2000 && g_handler.allocation_period_bytes == 0; ++tries) usleep(100);
}

void WithoutInterrupter(const std::function<void()>& work) {
  std::unique_ptr<Running> running(g_running.exchange(nullptr));
  // The child of a vfork shares this memory, and not the thread.
  if (running && running->pid != CurrentPid()) g_running = running.release();
  if (!running) return work();
  const size_t threads = CountOwnThreads();
  Join(*running);
  // The kernel counts a thread for a moment after it can be joined.
  for (int tries = 0; tries < 200 && CountOwnThreads() == threads; ++tries) usleep(50);
  work();
  if (Launch(std::move(running)) == 0) StopWithMainThread();
}

void StopInterrupterIfUnused() {
  if (const Running* running = g_running; running && !ReadDemand(running->region)) Stop();
}

}  // namespace isoprof
