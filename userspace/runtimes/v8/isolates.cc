#include "runtimes/v8/isolates.h"

#include <algorithm>

#include "compat/clock.h"
#include "model/findings.h"

namespace isoprof::v8 {
namespace {

constexpr size_t kMostIsolates = 10'000;

bool IsKeptAcrossCalls(Arch arch, unsigned reg) {
  return arch == Arch::kX86_64 ? reg == 3 || (reg >= 12 && reg <= 15) : reg >= 19 && reg <= 28;
}

}  // namespace

Isolates::Isolates(VmHost& host, std::shared_ptr<const Build> build)
    : host_(host), build_(std::move(build)), memory_(host) {
  SetRecipe(std::nullopt);
}

void Isolates::SetRecipe(std::optional<int64_t> slot) {
  slot_ = slot;
  (slot ? full_recipe_ : first_recipe_) = memory_.SetRecipe(WriteRecipe(*build_->layout, slot));
}

std::string Isolates::Trouble() const {
  if (has_read_one_) return {};
  if (!memory_.trouble().empty()) return memory_.trouble();
  return "no isolate was found that is laid out as in that version's official source";
}

Tick Isolates::TickOf(const Capture& capture) const {
  return Tick(FindingsOf(capture.findings, HasFullTick(capture) ? full_recipe_ : first_recipe_));
}

bool Isolates::HasFullTick(const Capture& capture) const {
  return !FindingsOf(capture.findings, full_recipe_).empty();
}

uint64_t Isolates::AddressOf(const Capture& capture, const Tick& tick) const {
  if (tick.thread_pointer() != 0 && HasFullTick(capture)) return tick.isolate();
  const auto thread = threads_.find(capture.header.tid);
  if (thread == threads_.end()) return 0;
  // Any other thread may have gone on to another isolate.
  const auto isolate = isolates_.find(thread->second.isolate);
  return isolate != isolates_.end() && isolate->second.owner == thread->first ? isolate->first : 0;
}

bool Isolates::NeedsReading(const Capture& capture, const Tick& tick) const {
  if (tick.thread_pointer() == 0) return false;
  // The main thread leaves its isolate only as it starts and ends. A search at such a time may have
  // found a word that is not the variable, so it is done again.
  if (HasFullTick(capture) && tick.isolate() == 0 && capture.header.tid != host_.pid())
    return false;
  const auto thread = threads_.find(capture.header.tid);
  if (thread == threads_.end()) return true;
  if (static_cast<int64_t>(capture.header.time_ns) <= thread->second.read_ns) return false;
  const auto isolate = isolates_.find(AddressOf(capture, tick));
  return full_recipe_ == 0 || thread->second.isolate == 0 || isolate == isolates_.end() ||
         !isolate->second.builtins;
}

const Errand* Isolates::Awaits(const Capture& capture) {
  if (reading_ && reading_->facts->is_over()) {
    const Reading done = *std::exchange(reading_, std::nullopt);
    if (ThreadFacts* facts = done.facts->result()) TakeIn(done.tid, std::move(*facts));
  }
  if (reading_) return reading_->facts.get();
  const Tick tick = TickOf(capture);
  if (!NeedsReading(capture, tick)) return nullptr;
  if (const Errand* opening = memory_.Awaits()) return opening;
  if (!memory()) return nullptr;
  threads_[capture.header.tid].read_ns =
      std::max(MonotonicNow(), static_cast<int64_t>(capture.header.time_ns));
  const bool is_main = capture.header.tid == host_.pid();
  SampledThread thread{tick.thread_pointer(), tick.isolate(), is_main,
                       std::string(capture.stack.begin(), capture.stack.end()),
                       is_main ? 0 : host_.LocalTidOf(capture.header.tid)};
  const auto read = [source = memory(), build = build_, thread = std::move(thread)](const auto&) {
    TargetMemory memory(source);
    return ReadThread(memory, *build, thread);
  };
  reading_ = {capture.header.tid, host_.files().Post(read)};
  return reading_->facts.get();
}

void Isolates::TakeIn(uint32_t tid, ThreadFacts facts) {
  if (facts.isolate_slot && facts.isolate_slot != slot_) SetRecipe(facts.isolate_slot);
  const auto thread = threads_.find(tid);
  if (thread == threads_.end()) return;
  thread->second.life = facts.life;
  if (facts.isolate == 0 || isolates_.size() >= kMostIsolates) return;
  const bool is_first = std::exchange(thread->second.isolate, facts.isolate) == 0;
  Isolate& isolate = isolates_[facts.isolate];
  const bool owns = is_first && (tid == host_.pid() || !facts.worker_name.empty());
  // A new isolate may have the address of one that has gone.
  if (isolate.key == 0 || (owns && (isolate.owner != 0 || facts.life.is_gone())))
    isolate = {{facts.isolate, ++last_key_}};
  if (owns) {
    isolate.owner = tid;
    isolate.name = tid == host_.pid() ? "" : std::move(facts.worker_name);
  }
  if (!facts.builtins) return;
  isolate.builtins = std::move(facts.builtins);
  has_read_one_ = true;
}

LifeSign Isolates::LifeOf(uint32_t tid) const {
  const auto thread = threads_.find(tid);
  return thread == threads_.end() ? LifeSign() : thread->second.life;
}

void Isolates::OnThreadExit(uint32_t tid) {
  if (threads_.erase(tid) == 0) return;
  std::erase_if(isolates_, [&](const auto& isolate) { return isolate.second.owner == tid; });
}

// A task keeps its isolate or heap in a register that calls preserve. Unlike the rest of the stack,
// the places where those are saved hold nothing of earlier tasks.
const Isolates::Isolate* Isolates::FindInRegisters(const UnwoundCapture& unwound,
                                                   const Tick& tick) const {
  const isoprof_capture& header = unwound.capture.header;
  const StackCopy stack(header.stack_address, unwound.capture.stack);
  const Isolate* found = nullptr;
  bool has_two = false;
  const auto consider = [&](uint64_t value) {
    const auto after = isolates_.upper_bound(value);
    if (after == isolates_.begin() || value - std::prev(after)->first >= kIsolateBytes) return;
    has_two = has_two || (found && found != &std::prev(after)->second);
    found = &std::prev(after)->second;
  };
  std::ranges::for_each(tick.hints(), consider);
  for (unsigned reg = 0; reg < kRegisterCount; ++reg) {
    if (IsKeptAcrossCalls(unwound.capture.arch(), reg)) consider(header.registers[reg]);
  }
  for (size_t i = 0; i + 1 < unwound.frames.size() && unwound.frames[i].rule; ++i) {
    for (const RegisterRule& saved : unwound.frames[i].rule->registers) {
      if (saved.kind == RegisterRule::Kind::kSavedAtOffset &&
          IsKeptAcrossCalls(unwound.capture.arch(), saved.reg))
        consider(stack.Load(unwound.frames[i + 1].sp + saved.offset).value_or(0));
    }
  }
  return has_two ? nullptr : found;
}

Isolates::Work Isolates::WorkOf(const UnwoundCapture& unwound, const Tick& tick) const {
  const uint32_t tid = unwound.capture.header.tid;
  const auto known = isolates_.find(AddressOf(unwound.capture, tick));
  if (known == isolates_.end()) {
    const Isolate* helped = tid == host_.pid() ? nullptr : FindInRegisters(unwound, tick);
    if (!helped || helped->owner == 0) return {};
    return {helped, helped->owner == tid ? Role::kMutator : Role::kHelper};
  }
  const Isolate& isolate = known->second;
  // It may be a worker's whose name came too late, and hold what was read of the next one.
  if (isolate.owner == 0 && LifeOf(tid).is_gone()) return {};
  const auto is_builtin = [&](const UnwoundFrame& frame) {
    return isolate.builtins && isolate.builtins->At(frame.address);
  };
  if (isolate.owner == tid || std::any_of(unwound.frames.begin(), unwound.frames.end(), is_builtin))
    return {&isolate, Role::kMutator};
  return isolate.owner != 0 ? Work{&isolate, Role::kHelper} : Work();
}

}  // namespace isoprof::v8
