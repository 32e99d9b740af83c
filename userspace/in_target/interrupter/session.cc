#include "in_target/interrupter/session.h"

#include <bit>
#include <ctime>
#include <thread>

#include "base/units.h"
#include "bpf/advert.h"
#include "bpf/slot_rules.h"
#include "compat/own_threads.h"
#include "in_target/interrupter/disposition.h"
#include "in_target/interrupter/go_handlers.h"
#include "model/records.h"

namespace isoprof {
namespace {

// Time that no sample could take is carried to the next one, but not without end: that sample may
// be in quite other code.
constexpr int64_t kMaxPeriodsOwed = 32;
// A thread that used less since the last tick is mostly entering and leaving system calls, and a
// signal would likely end one of them with EINTR.
constexpr int64_t kBusyThreshold = 100 * kMicrosecond;
constexpr int64_t kPeriodsToWait = 4;
constexpr int64_t kPatience = 100 * kMillisecond;
// After a search for threads comes a pause in proportion to its length, so that searches take a
// fixed share of a core however many threads there are.
constexpr int64_t kPauseOfSlot = 4 * kMicrosecond;
constexpr int64_t kPauseOfListedThread = 10 * kMicrosecond;

// Another signal is of no use if the program has the same handler for that.
std::string AdviceFor(const struct sigaction& taken) {
  struct sigaction other {};
  sigaction(SIGWINCH, nullptr, &other);
  return other.sa_handler != taken.sa_handler
             ? "set ISOPROF_SIGNAL=SIGWINCH, or use BPF"
             : "use BPF, or if it is in Go, build it with cgo and -ldflags=-linkmode=external";
}

}  // namespace

Session::Session(const OwnRegion& region, int signal, const Demand& demand)
    : region_(region), signal_(signal) {
  // A forked child has those of its parent.
  for (auto& bucket : g_handler.summonses) {
    for (Summons& summons : bucket) {
      if (summons.tid != 0) summons.tid = 0;
    }
  }
  g_handler.ring_size = demand.ring_size;
  g_handler.ring_limit = 0;
  Publish(region_->sampling.ring_size, demand.ring_size);
  g_handler.region = &*region_;
}

Session::~Session() {
  g_handler.allocation_period_bytes = 0;
  g_handler.region = nullptr;
  while (g_handler.running != 0) std::this_thread::yield();
}

bool Session::MakeWayForGo() {
  struct sigaction current {};
  sigaction(signal_, nullptr, &current);
  if (current.sa_sigaction == HandleSignal || current.sa_sigaction == other_handler_) return false;
  if (!IsHandlerOfGoWithC(current)) return other_handler_ = current.sa_sigaction, false;
  if (signal_ == SIGURG) signal_ = SIGWINCH;
  return g_handler.needs_signal_stack = true;
}

bool Session::KeepHandler() {
  if (!std::exchange(has_handler_, true)) {
    MakeWayForGo();
    InstallHandlerOnDemand(signal_);
  }
  struct sigaction current {};
  sigaction(signal_, nullptr, &current);
  const int64_t now_ns = MonotonicNow();
  if (current.sa_sigaction == HandleSignal) {
    handler_seen_ns_ = now_ns;
    return true;
  }
  if (current.sa_handler != SIG_DFL && current.sa_handler != SIG_IGN && !MakeWayForGo()) {
    // A VM sets its own handler just before isoprof_init, whose sampler then takes our place.
    if (now_ns - handler_seen_ns_ < kPatience) return false;
    Note("the program took over signal " + std::to_string(signal_) + ", so sampling stopped; " +
         AdviceFor(current));
    return false;
  }
  // A daemon resets every signal, which also drops those that were on their way.
  InstallHandler(signal_);
  roster_.ForEach([](Thread& thread) {
    if (thread.summons) thread.summons->pending = 0;
  });
  return true;
}

bool Session::Tick(const Demand& demand) {
  g_handler.ring_limit = demand.cursor + g_handler.ring_size;
  g_handler.wall = demand.wall;
  if (demand.time && !KeepHandler()) return false;
  demand_ = demand;
  FaultInRing();
  code_.Report([&](const Mapping& mapping) {
    return Send(
        ISOPROF_RING_MAPPING,
        isoprof_ring_mapping{mapping.start, mapping.end, mapping.file_offset, mapping.inode},
        mapping.path);
  });
  // Only now, since the recorder is to know the code before the first of them.
  g_handler.allocation_period_bytes = demand.allocation_period_bytes;
  const int64_t now_ns = MonotonicNow();
  FindRegisteredThreads(now_ns);
  if (demand.all_threads) FindAllThreads(now_ns);
  elapsed_ns_ = now_ns - std::exchange(last_tick_ns_, now_ns);
  found_ = roster_.has_sleepers();
  roster_.Tick(now_ns, demand.wall, *this);
  Publish(region_->sampling.interrupter_ns, CpuTimeOf(own_tid_).value_or(0));
  // A program that has just started recording is about to register its threads.
  return found_ || demand.allocation_period_bytes != 0 || now_ns - started_ns_ < kPatience;
}

std::optional<int64_t> Session::CpuTimeOf(uint32_t tid) { return OwnThreadCpuTime(tid); }

int64_t Session::CpuTimeOfProcess() {
  const int64_t own_ns = CpuTimeOf(own_tid_).value_or(0);
  timespec all{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
  return all.tv_sec * kSecond + all.tv_nsec - own_ns;
}

void Session::Visit(uint32_t tid, Thread& thread, int64_t cpu_ns, bool was_aside) {
  if (!thread.summons || !demand_.time) return;
  if (!MayBeSampled(tid)) {
    thread.summons->owed_ns = 0;
    // It may be sampled again at any moment.
    found_ = found_ || cpu_ns != thread.cpu_ns;
    return;
  }
  found_ = true;
  const int64_t used_ns = std::max<int64_t>(cpu_ns - thread.cpu_ns, 0);
  if (!was_aside) return Consider(tid, thread, cpu_ns, used_ns);
  const int64_t placed_ns =
      OwnThreadIsRunnable(tid) ? std::min(used_ns, kPeriodsToWait * demand_.period_ns) : 0;
  CountAsLost(used_ns - placed_ns);
  if (placed_ns != 0) Consider(tid, thread, cpu_ns, placed_ns);
}

void Session::OnExit(uint32_t tid, Thread& thread) {
  if (thread.summons) thread.summons->tid = 0;
  Send(ISOPROF_RING_THREAD_EXIT, uint64_t{tid}, {});
  listed_count_ = 0;
  slot_tids_.clear();
}

// For work that was done before its thread was seen to wake. Its next sample may be in other code.
void Session::CountAsLost(int64_t weight) {
  unplaced_ns_ += weight;
  const int64_t samples = unplaced_ns_ / demand_.period_ns;
  unplaced_ns_ %= demand_.period_ns;
  Shared(region_->sampling.taken_samples) += samples;
  Shared(region_->sampling.lost_weight) += samples * demand_.period_ns;
  Shared(region_->sampling.lost_samples) += samples;
  if (samples == 0) return;
  Note(
      "among many sleeping threads, some worked before they were seen to wake, and that time is "
      "counted as lost; a larger buffer does not help, but BPF sees it");
}

// On the ring's first lap, page faults would double the pause of a sample.
void Session::FaultInRing() {
  constexpr uint64_t kStep = 64 << 10;
  const uint64_t size = g_handler.ring_size;
  const uint64_t head = Acquire(region_->sampling.head);
  if (faulted_in_ >= size || head + kStep < faulted_in_) return;
  const uint64_t from = std::min(std::max(faulted_in_, head), size);
  faulted_in_ = std::min(from + kStep, size);
  region_.memory().FaultIn(region_->ring + from, faulted_in_ - from);
}

void Session::FindRegisteredThreads(int64_t now_ns) {
  if (now_ns < next_slots_ns_) return;
  const uint32_t count = std::min<uint32_t>(Acquire(region_->header.slot_count), ISOPROF_MAX_SLOTS);
  slot_tids_.resize(count);
  for (uint32_t i = 0; i < count; ++i) {
    const isoprof_slot_state& slot = region_->slots[i].state;
    const uint32_t tid = Acquire(slot.tid);
    if (tid == 0 || tid == slot_tids_[i] || !Acquire(slot.registered)) continue;
    AddThread(tid, false);
    slot_tids_[i] = tid;
  }
  next_slots_ns_ = now_ns + count * kPauseOfSlot;
}

void Session::FindAllThreads(int64_t now_ns) {
  if (now_ns < next_list_ns_) return;
  const size_t count = CountOwnThreads();
  if (count == listed_count_) return;
  const std::vector<uint32_t> tids = ListOwnThreads();
  if (tids.empty()) return;
  for (const uint32_t tid : tids) {
    if (tid != own_tid_) AddThread(tid, has_listed_);
  }
  listed_count_ = count;
  has_listed_ = true;
  next_list_ns_ = now_ns + static_cast<int64_t>(tids.size()) * kPauseOfListedThread;
}

// All the CPU time of a thread that `is_new` was used during this session.
void Session::AddThread(uint32_t tid, bool is_new) {
  Thread* thread = roster_.Add(tid);
  if (!thread) return;
  thread->cpu_ns = is_new ? 0 : OwnThreadCpuTime(tid).value_or(0);
  for (Summons& summons : g_handler.summonses[tid % ISOPROF_BUCKETS]) {
    if (summons.tid != 0) continue;
    summons.pending = 0;
    summons.owed_ns = 0;
    summons.tid = tid;
    thread->summons = &summons;
    return;
  }
  Note("the program has too many threads for all of them to be sampled by signal");
}

bool Session::MayBeSampled(uint32_t tid) const {
  const isoprof_slot* slot = FindSlot(*region_, tid);
  if (!slot) return demand_.all_threads;
  const isoprof_slot_state state{.isolate = Acquire(slot->state.isolate),
                                 .disabled = Acquire(slot->state.disabled)};
  const isoprof_isolate_state& shared =
      region_->isolates[state.isolate % ISOPROF_MAX_ISOLATES].state;
  const isoprof_isolate_state isolate{Acquire(shared.handle), Acquire(shared.activity)};
  return (demand_.all_threads || Acquire(slot->state.registered)) &&
         isoprof_slot_is_sampled(&state, &isolate);
}

void Session::Consider(uint32_t tid, Thread& thread, int64_t cpu_ns, int64_t used_ns) {
  Summons& summons = *thread.summons;
  const bool pending = summons.pending.load(std::memory_order_acquire);
  if (!pending || thread.unanswered_ns > kPatience) {
    summons.owed_ns = std::min(summons.owed_ns.load(), kMaxPeriodsOwed * demand_.period_ns);
  }
  summons.owed_ns += demand_.wall ? elapsed_ns_ : used_ns;
  // Work in bursts too brief to be signalled must show as missing, not as part of a longer one.
  const bool is_busy = used_ns >= std::min(kBusyThreshold, demand_.period_ns / 4);
  if (!demand_.wall && !pending && used_ns > 0 && !is_busy)
    summons.owed_ns = std::min(summons.owed_ns.load(), 2 * kPeriodsToWait * demand_.period_ns);

  const int64_t waited_ns =
      std::exchange(thread.unanswered_ns, pending ? thread.unanswered_ns + used_ns : 0);
  if (pending) {
    if (waited_ns / kPatience == thread.unanswered_ns / kPatience) return;
    Note("thread '" + OwnThreadName(tid) + "' blocks signal " + std::to_string(signal_) +
         ", or cannot be signalled, so it has no samples meanwhile; if it blocks every signal, as "
         "many thread pools do, only BPF can sample it");
    // sigwait may have taken the signal, so it is sent again.
  }
  if (!demand_.wall && (!is_busy || summons.owed_ns < demand_.period_ns / 2)) return;

  // A clock that moves while we look belongs to a thread that is on a CPU.
  const bool on_cpu = OwnThreadCpuTime(tid) != cpu_ns;
  // One that was switched out, and not just for us, stands where the scheduler took it: too often
  // at a system call.
  const bool can_wait = !demand_.wall && summons.owed_ns < kPeriodsToWait * demand_.period_ns;
  if (!on_cpu && used_ns < elapsed_ns_ / 4 * 3 && can_wait) return;
  const bool runnable = on_cpu || OwnThreadIsRunnable(tid);
  if (!demand_.wall && !runnable) return;
  // Each signal wakes a sleeper for a moment, which is not the program's own running.

  summons.state = static_cast<uint8_t>(!runnable ? ThreadState::kBlocked
                                       : is_busy ? ThreadState::kRunning
                                                 : ThreadState::kWaitingForCpu);
  Summon(tid, thread);
}

void Session::Summon(uint32_t tid, Thread& thread) {
  // A thread is most often named just after it starts.
  constexpr uint64_t kNameInterval = 256;
  if (std::has_single_bit(++thread.signals) || thread.signals % kNameInterval == 0) {
    std::string name = OwnThreadName(tid);
    if (name.starts_with("isoprof-") && !FindSlot(*region_, tid)) {
      std::exchange(thread.summons, nullptr)->tid = 0;
      return;
    }
    if (name != thread.name && isoprof_read_advert(name.c_str()) == 0 &&
        Send(ISOPROF_RING_THREAD_NAME, uint64_t{tid}, name))
      thread.name = std::move(name);
  }
  thread.summons->pending.store(1, std::memory_order_release);
  SignalThread(tid, signal_, &g_handler);
}

void Session::Note(const std::string& text) {
  constexpr size_t kMaxNotes = 8;
  if (notes_.size() < kMaxNotes && !notes_.contains(text) &&
      Send(ISOPROF_RING_NOTE, uint64_t{0}, text))
    notes_.insert(text);
}

template <typename Fixed>
bool Session::Send(uint32_t kind, const Fixed& fixed, std::string_view text) {
  const RingReservation record(*region_, kind, sizeof fixed + text.size() + 1);
  if (!record.payload()) return false;
  std::memcpy(record.payload(), &fixed, sizeof fixed);
  char* to = record.payload() + sizeof fixed;
  to[text.copy(to, text.size())] = '\0';
  return true;
}

}  // namespace isoprof
