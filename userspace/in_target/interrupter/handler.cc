#include "in_target/interrupter/handler.h"

#include <pthread.h>

#include <cerrno>

#include "bpf/slot_rules.h"
#include "compat/signal_safe.h"
#include "in_target/interrupter/findings.h"

namespace isoprof {

// The preloaded library starts sampling from a constructor, perhaps before any other has run.
constinit HandlerState g_handler{};

namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

constexpr uint64_t Least(uint64_t a, uint64_t b) { return a < b ? a : b; }
uint64_t Address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

bool IsInBounds(const isoprof_slot_state& slot, uint64_t address) {
  return address >= slot.stack_bottom && address < slot.stack_top;
}

// 0 if it is not known.
uint64_t TopOfStack(const isoprof_slot_state& slot, uint64_t from) {
  if (IsInBounds(slot, from)) return slot.stack_top;
  return slot.stack_top == 0 ? signal_safe::GuessStackTop(from) : 0;
}

// Fills in the stack's size and flags.
void PlanStack(const isoprof_region& region, uint64_t top, isoprof_capture& capture) {
  constexpr uint64_t kShortenedBytes = 8192;
  const uint64_t from = capture.stack_address;
  uint64_t size =
      top != 0 ? (top - from) & ~uint64_t{7} : uint64_t{ISOPROF_MAX_FOREIGN_STACK_BYTES};
  if (top != 0) capture.flags |= ISOPROF_CAPTURE_TOP_KNOWN;
  if (size > ISOPROF_MAX_STACK_BYTES) capture.flags |= ISOPROF_CAPTURE_CAPPED;
  size = Least(size, ISOPROF_MAX_STACK_BYTES);
  // With padding, a record takes up to twice its size. The last eighth is kept for short ones.
  const uint64_t end = __atomic_load_n(&region.sampling.head, __ATOMIC_RELAXED) + 2 * size;
  if (size > kShortenedBytes &&
      end + g_handler.ring_size.load(kRelaxed) / 8 > g_handler.ring_limit.load(kRelaxed)) {
    size = kShortenedBytes;
    capture.flags |= ISOPROF_CAPTURE_SHORTENED;
  }
  capture.stack_size = from == 0 ? 0 : static_cast<uint32_t>(size);
}

// Reads the code around pc, and returns the four bytes before it.
uint32_t ReadCode(isoprof_capture& capture) {
  struct {
    uint32_t before;
    uint8_t code[sizeof isoprof_capture::code];
  } bytes{};
  if (capture.pc == 0) return 0;
  if (signal_safe::CopyCode(&bytes, capture.pc - sizeof bytes.before, sizeof bytes) == 0) {
    signal_safe::CopyCode(bytes.code, capture.pc, sizeof bytes.code);
  }
  __builtin_memcpy(capture.code, bytes.code, sizeof bytes.code);
  return bytes.before;
}

void Capture(isoprof_region& region, Summons& summons, uint32_t tid, const void* context) {
  isoprof_capture capture{};
  capture.stack_address = signal_safe::ReadContext(context, capture) & ~uint64_t{7};
  const uint32_t code_before = ReadCode(capture);
  // The thread began to block after the interrupter looked. Its CPU time was spent elsewhere, and
  // stays owed.
  if (!g_handler.wall.load(kRelaxed) && signal_safe::WasBlocked(capture, code_before)) return;
  capture.weight = summons.owed_ns.exchange(0, kRelaxed);
  capture.state = summons.state.load(kRelaxed);
  if (capture.weight != 0) WriteCapture(region, tid, capture, nullptr);
}

// Returns false if the thread was not summoned.
bool Answer(const void* context) {
  const uint32_t tid = signal_safe::CurrentTid();
  for (Summons& summons : g_handler.summonses[tid % ISOPROF_BUCKETS]) {
    if (summons.tid.load(kRelaxed) != tid || !summons.pending.load(std::memory_order_acquire))
      continue;
    ++g_handler.running;
    if (isoprof_region* region = g_handler.region) Capture(*region, summons, tid, context);
    --g_handler.running;
    summons.pending.store(0, std::memory_order_release);
    return true;
  }
  return false;
}

// The handler that ours displaced may pass signals on to the one that it displaced: to ours, or
// to the other copy of this code. So si_errno keeps a mark of the last two copies that a signal
// passed, and one that comes back goes to the older handler.
const struct sigaction* NextHandler(siginfo_t& info) {
  constexpr uint32_t kMarkBits = 15;
  constexpr uint32_t kMarkMask = (1U << kMarkBits) - 1;
  constexpr uint32_t kCameBack = 1U << 2 * kMarkBits;
  const auto mark = static_cast<uint32_t>(Address(&g_handler) % kMarkMask + 1);
  const auto trail = static_cast<uint32_t>(info.si_errno);
  const uint32_t last = trail & kMarkMask;
  if (last != mark && (trail >> kMarkBits & kMarkMask) != mark) {
    info.si_errno = static_cast<int>((trail & kCameBack) | last << kMarkBits | mark);
    return &g_handler.previous;
  }
  info.si_errno = static_cast<int>(trail | kCameBack);
  return trail & kCameBack ? nullptr : &g_handler.older;
}

bool IsFunction(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void PassOn(int signal, siginfo_t* info, void* context) {
  if (signal != g_handler.signal || !IsFunction(g_handler.previous)) return;
  const struct sigaction* next = NextHandler(*info);
  if (!next || !IsFunction(*next)) return;
  const struct sigaction& previous = *next;
  pthread_sigmask(SIG_SETMASK, &static_cast<ucontext_t*>(context)->uc_sigmask, nullptr);
  sigset_t blocked = previous.sa_mask;
  if (!(previous.sa_flags & SA_NODEFER)) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  if (previous.sa_flags & SA_SIGINFO) {
    previous.sa_sigaction(signal, info, context);
  } else {
    previous.sa_handler(signal);
  }
}

}  // namespace

void HandleSignal(int signal, siginfo_t* info, void* context) {
  using signal_safe::Sender;
  // A handler that was set with signal() passes on the number alone, and `info` is then any value.
  if (!info || !context || info->si_signo != signal) return;
  // A Go without cgo takes the thread pointer for itself before it sets its handlers.
  if (!signal_safe::HasThreadLocals()) return;
  const int saved_errno = errno;
  const Sender sender = signal_safe::SenderOf(*info, &g_handler);
  // Two signals that are pending at once become one, so the program's may stand for ours too.
  const bool answered = Answer(context);
  errno = saved_errno;
  if (sender == Sender::kOther || (sender == Sender::kThisProcess && !answered))
    PassOn(signal, info, context);
}

bool WriteCapture(isoprof_region& region, uint32_t tid, isoprof_capture& capture,
                  const isoprof_ring_allocation* allocation) {
  static constexpr isoprof_slot_state kNoSlot{};
  const isoprof_slot* slot = FindSlot(region, tid);
  const isoprof_slot_state& state = slot ? slot->state : kNoSlot;
  const isoprof_isolate_state isolate = region.isolates[state.isolate % ISOPROF_MAX_ISOLATES].state;
  if (!isoprof_slot_is_sampled(&state, &isolate)) return false;

  capture.time_ns = signal_safe::MonotonicNow();
  capture.pid = region.header.pid;
  capture.tid = capture.local_tid = tid;
  capture.cpu = signal_safe::CurrentCpu();
  isoprof_label_capture(&capture, &state, &isolate);
  signal_safe::CopyWords(capture.thread_name, Address(state.name), sizeof state.name);
  if (!state.registered) capture.flags |= ISOPROF_CAPTURE_UNREGISTERED;
  if (state.frame_count > ISOPROF_MAX_INTERPRETER_FRAMES)
    capture.flags |= ISOPROF_CAPTURE_FRAMES_CUT;
  capture.interpreter_count = Least(state.frame_count, ISOPROF_MAX_INTERPRETER_FRAMES);
  const size_t frame_bytes = capture.interpreter_count * sizeof(isoprof_interpreter_frame);
  const uint64_t from = capture.stack_address;
  const uint64_t top = TopOfStack(state, from);
  const Findings findings(region.sampling.recipe, capture,
                          top != 0 ? top : from + ISOPROF_MAX_FOREIGN_STACK_BYTES, Address(slot));
  capture.interpreter_offset = sizeof capture + findings.size();
  capture.stack_offset = capture.interpreter_offset + frame_bytes;
  const bool has_told_top = findings.stack_top() > from;
  PlanStack(region, has_told_top ? findings.stack_top() : top, capture);

  if (!allocation) __atomic_fetch_add(&region.sampling.taken_samples, 1, __ATOMIC_RELAXED);
  const size_t lead = allocation ? sizeof *allocation : 0;
  const RingReservation record(region, allocation ? ISOPROF_RING_ALLOCATION : ISOPROF_RING_CAPTURE,
                               lead + capture.stack_offset + capture.stack_size);
  if (!record.payload()) {
    __atomic_fetch_add(
        allocation ? &region.header.lost_allocated_bytes : &region.sampling.lost_weight,
        capture.weight, __ATOMIC_RELAXED);
    __atomic_fetch_add(allocation ? &region.header.lost_allocations : &region.sampling.lost_samples,
                       1, __ATOMIC_RELEASE);
    return false;
  }
  signal_safe::CopyWords(record.payload(), Address(allocation), lead);
  char* const start = record.payload() + lead;
  char* stack = start + capture.stack_offset;
  if (IsInBounds(state, from) && !has_told_top) {
    signal_safe::CopyWords(stack, capture.stack_address, capture.stack_size);
  } else if (capture.stack_size != 0) {
    capture.stack_size = signal_safe::CopyOrStop(stack, capture.stack_address, capture.stack_size);
  }
  char* frames = start + capture.interpreter_offset;
  if (slot) signal_safe::CopyWords(frames, Address(slot->frames), frame_bytes);
  findings.AddTo(capture, start);
  signal_safe::CopyWords(start, Address(&capture), sizeof capture);
  return true;
}

const isoprof_slot* FindSlot(const isoprof_region& region, uint32_t tid) {
  for (const uint64_t& entry : region.directory[tid % ISOPROF_BUCKETS]) {
    const uint64_t listing = __atomic_load_n(&entry, __ATOMIC_ACQUIRE);
    if (listing >> 32 == tid) return &region.slots[listing % ISOPROF_MAX_SLOTS];
  }
  return nullptr;
}

RingReservation::RingReservation(isoprof_region& region, uint32_t kind, uint64_t payload_size) {
  const uint64_t ring_size = g_handler.ring_size.load(kRelaxed);
  const uint64_t size = (sizeof *record_ + payload_size + 15) & ~uint64_t{15};
  const auto at = [&](uint64_t position) {
    return reinterpret_cast<isoprof_ring_record*>(region.ring + (position & (ring_size - 16)));
  };
  uint64_t head = __atomic_load_n(&region.sampling.head, __ATOMIC_RELAXED);
  do {
    const uint64_t left = ring_size - (head & (ring_size - 16));
    position_ = size <= left ? head : head + left;
    if (size > ring_size || position_ + size > g_handler.ring_limit.load(std::memory_order_acquire))
      return;
  } while (!__atomic_compare_exchange_n(&region.sampling.head, &head, position_ + size, true,
                                        __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
  if (position_ != head) {
    at(head)->size = static_cast<uint32_t>(position_ - head);
    at(head)->kind = ISOPROF_RING_PADDING;
    __atomic_store_n(&at(head)->stamp, ~head, __ATOMIC_RELEASE);
  }
  record_ = at(position_);
  record_->size = static_cast<uint32_t>(size);
  record_->kind = kind;
}

RingReservation::~RingReservation() {
  if (record_) __atomic_store_n(&record_->stamp, ~position_, __ATOMIC_RELEASE);
}

}  // namespace isoprof
