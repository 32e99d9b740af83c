#include "backends/suspend/process_sampler.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/units.h"
#include "compat/windows/processes.h"
#include "compat/windows/suspension.h"
#include "in_target/region/shared.h"

namespace isoprof {
namespace {

uint64_t InformationBlockOf(HANDLE thread) {
  static auto* const query = SystemFunction<LONG NTAPI(HANDLE, int, void*, ULONG, ULONG*)>(
      L"ntdll.dll", "NtQueryInformationThread");
  constexpr int kThreadBasicInformation = 0;
  struct {
    LONG exit_status;
    uintptr_t information_block;
    uintptr_t ids_and_affinity[3];
    LONG priorities[2];
  } basics{};
  if (query) query(thread, kThreadBasicInformation, &basics, sizeof basics, nullptr);
  return basics.information_block;
}

}  // namespace

ProcessSampler::ProcessSampler(Workshop& workshop, uint32_t pid, UniqueHandle process, bool is_new)
    : workshop_(workshop), pid_(pid), process_(std::move(process)), threads_are_new_(is_new) {}

bool ProcessSampler::Tick(int64_t period_ns) {
  if (MonotonicNow() >= next_listing_ns_) ListThreads();
  FindRegisteredThreads();
  bool found = false;
  for (auto& [tid, thread] : threads_) {
    if (thread.handle.valid() && Visit(tid, thread, period_ns)) found = true;
  }
  return found;
}

void ProcessSampler::ListThreads() {
  const int64_t start_ns = MonotonicNow();
  has_ended_ = process_.IsSignaled();
  std::vector<uint32_t> tids = ThreadsOf(process_.get());
  std::sort(tids.begin(), tids.end());
  // In this order, the process never seems to have lost its last thread.
  for (const uint32_t tid : tids) AddThread(tid);
  std::erase_if(threads_, [&](const auto& entry) {
    if (std::binary_search(tids.begin(), tids.end(), entry.first)) return false;
    workshop_.inbox.Put({News::Kind::kThreadExit, pid_, entry.first});
    return true;
  });
  if (has_ended_) workshop_.inbox.Put({News::Kind::kProcessExit, pid_});
  threads_are_new_ = true;
  // A thread that registers is found without this. With many threads, it gets a tenth of the time.
  const int64_t interval_ns = (workshop_.options.registered_only ? 100 : 10) * kMillisecond;
  next_listing_ns_ = start_ns + std::clamp(10 * (MonotonicNow() - start_ns), interval_ns, kSecond);
}

void ProcessSampler::FindRegisteredThreads() {
  if (!region_) return;
  const uint32_t count = std::min<uint32_t>(Acquire(region_->header.slot_count), ISOPROF_MAX_SLOTS);
  for (uint32_t i = 0; i < count; ++i) {
    const isoprof_slot_state& slot = region_->slots[i].state;
    if (const uint32_t tid = Acquire(slot.tid); tid != 0 && Acquire(slot.registered))
      AddThread(tid);
  }
}

void ProcessSampler::AddThread(uint32_t tid) {
  const auto [entry, added] = threads_.try_emplace(tid);
  if (!added || tid == GetCurrentThreadId()) return;
  UniqueHandle handle(OpenThread(
      THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION, FALSE, tid));
  if (!handle.valid() && GetLastError() == ERROR_ACCESS_DENIED) {
    workshop_.inbox.Put({.kind = News::Kind::kNote,
                         .bytes = "process " + std::to_string(pid_) +
                                  " has threads that this user may not suspend, so they have no "
                                  "samples; run isoprof elevated"});
  }
  // A region may list any number, and an id may have passed to another process.
  if (!handle.valid() || GetProcessIdOfThread(handle.get()) != pid_) return;
  Thread& thread = entry->second;
  const ThreadClock& clock = workshop_.clock;
  thread.handle = std::move(handle);

  thread.last_tick_ns = MonotonicNow();
  thread.account = clock.is_exact() ? CpuAccount::Exact() : CpuAccount::Stepped(MonotonicNow());
  // What a thread did before it registered is not to be sampled.
  const bool all_counts = threads_are_new_ && !workshop_.options.registered_only;
  thread.clock = all_counts && clock.is_exact() ? 0 : clock.Read(thread.handle.get());
  if (next_listing_ns_ != 0) workshop_.inbox.Put({News::Kind::kNewThread, pid_, tid});
  ReadName(tid, thread);
}

void ProcessSampler::ReadName(uint32_t tid, Thread& thread) {
  std::string name = NameOfThread(process_.get(), thread.handle.get());
  if (name.empty() || name == thread.name) return;
  thread.name = name;
  workshop_.inbox.Put({News::Kind::kThreadName, pid_, tid, std::move(name)});
}

int64_t ProcessSampler::CpuTimeUsed(Thread& thread, int64_t now_ns) {
  constexpr int64_t kSteppedClockInterval = 5 * kMillisecond;
  const ThreadClock& clock = workshop_.clock;
  if (!clock.is_exact() && now_ns - thread.clock_read_ns < kSteppedClockInterval) return 0;
  thread.clock_read_ns = now_ns;
  const uint64_t reading = clock.Read(thread.handle.get());
  if (reading <= thread.clock) return 0;
  return clock.Nanoseconds(reading - std::exchange(thread.clock, reading));
}

// Returns whether the thread may be sampled, now or at any moment.
bool ProcessSampler::Visit(uint32_t tid, Thread& thread, int64_t period_ns) {
  if (thread.information_block == 0)
    thread.information_block = InformationBlockOf(thread.handle.get());
  const CopyOrder order{process_.get(),
                        thread.handle.get(),
                        pid_,
                        tid,
                        pid_ == GetCurrentProcessId(),
                        workshop_.options.registered_only,
                        region_.get(),
                        thread.information_block,
                        workshop_.inbox.StackAllowance(),
                        recipe_.id != 0 ? &recipe_ : nullptr};
  const int64_t now_ns = MonotonicNow();
  const int64_t elapsed_ns = now_ns - std::exchange(thread.last_tick_ns, now_ns);
  const int64_t used_ns = CpuTimeUsed(thread, now_ns);
  if (!MayBeSampled(order)) {
    thread.account->Skip(now_ns);
    return used_ns > 0 && !thread.name.starts_with("isoprof-");
  }
  const bool wall = workshop_.options.mode == Mode::kWall;
  if (!wall && !thread.account->IsDue(used_ns, now_ns, period_ns)) return true;

  // A clock that moves while we look belongs to a thread that is on a CPU.
  const ThreadClock& clock = workshop_.clock;
  const bool on_cpu = clock.is_exact() && clock.Read(order.thread) != thread.clock;
  ThreadCopy& copy = *workshop_.copy;
  const auto announced = workshop_.inbox.Announce();
  if (const SuspensionPermit permit; !permit.granted() || !CopyThread(order, thread.stack, copy)) {
    thread.account->Skip(MonotonicNow());
    return true;
  }

  const CodeAround& code = CodeAt(copy.capture.pc);
  std::memcpy(copy.capture.code, &code.at, sizeof code.at);
  const bool blocked = !on_cpu && IsInSystemCall(code);
  if (wall) {
    const bool waiting = clock.is_exact() && !on_cpu && used_ns < elapsed_ns / 2;
    Send(thread, elapsed_ns,
         blocked   ? ThreadState::kBlocked
         : waiting ? ThreadState::kWaitingForCpu
                   : ThreadState::kRunning);
    return true;
  }
  const int64_t weight_ns = thread.account->Settle(blocked, MonotonicTimeOf(copy.stopped.QuadPart),
                                                   MonotonicTimeOf(copy.resumed.QuadPart));
  if (weight_ns > 0) Send(thread, weight_ns, ThreadState::kRunning);
  // Its findings may have described a function.
  if (weight_ns <= 0 && copy.bench.run.count != 0) copy.bench.Forget(ISOPROF_MEMO_WORDS);
  return true;
}

// Kept for a while, since wine stops the process for each read.
const CodeAround& ProcessSampler::CodeAt(uint64_t pc) {
  if (const int64_t now_ns = MonotonicNow(); now_ns >= code_expiry_ns_) {
    code_.clear();
    code_expiry_ns_ = now_ns + 200 * kMillisecond;
  }
  const auto [entry, added] = code_.try_emplace(pc);
  const auto read = [&](uint64_t from, void* to, size_t size) {
    return ReadProcessMemory(process_.get(), reinterpret_cast<void*>(from), to, size, nullptr);
  };
  CodeAround& code = entry->second;
  if (added && !read(pc - sizeof code.before, &code, sizeof code)) {
    code = {};
    read(pc, &code.at, sizeof code.at);
  }
  return code;
}

void ProcessSampler::Send(Thread& thread, int64_t weight_ns, ThreadState state) {
  ThreadCopy& copy = *workshop_.copy;
  isoprof_capture& capture = copy.capture;
  // A thread is most often named just after it starts.
  constexpr uint64_t kNameInterval = 256;
  if (std::has_single_bit(++thread.samples) || thread.samples % kNameInterval == 0) {
    ReadName(capture.tid, thread);
    // Asked late, since wine takes a process that has yet to start for a 32-bit one.
    BOOL is_32_bit = FALSE;
    is_32_bit_ = IsWow64Process(process_.get(), &is_32_bit) && is_32_bit;
  }

  const size_t frame_bytes = capture.interpreter_count * sizeof copy.frames[0];
  const int64_t time_ns = MonotonicTimeOf(copy.resumed.QuadPart);
  capture.time_ns = time_ns;
  capture.weight = weight_ns;
  capture.pid = pid_;
  capture.state = static_cast<uint8_t>(state);
  if (is_32_bit_) capture.arch = static_cast<uint8_t>(Arch::kUnknown);
  const isoprof_findings_place findings{sizeof capture + sizeof findings, copy.bench.run.count};
  capture.flags |= ISOPROF_CAPTURE_FINDINGS;
  capture.interpreter_offset = findings.offset + findings.count * 8;
  capture.stack_offset = static_cast<uint32_t>(capture.interpreter_offset + frame_bytes);
  std::string bytes;
  bytes.reserve(capture.stack_offset + capture.stack_size);
  bytes.append(reinterpret_cast<const char*>(&capture), sizeof capture);
  bytes.append(reinterpret_cast<const char*>(&findings), sizeof findings);
  bytes.append(reinterpret_cast<const char*>(copy.bench.run.words + ISOPROF_FINDINGS_AT),
               findings.count * size_t{8});
  bytes.append(reinterpret_cast<const char*>(copy.frames), frame_bytes);
  bytes.append(copy.stack, capture.stack_size);
  workshop_.inbox.Put(
      {News::Kind::kCapture, pid_, capture.tid, std::move(bytes), weight_ns, 1, time_ns});
}

}  // namespace isoprof
