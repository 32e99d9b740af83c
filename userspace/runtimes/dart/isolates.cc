#include "runtimes/dart/isolates.h"

#include <chrono>
#include <thread>

#include "model/findings.h"
#include "runtimes/survey/cached_memory.h"

namespace isoprof::dart {
namespace {

// The search costs the target some time at each tick, so it ends after so many attempts.
constexpr int kMostFailedCopies = 100;

// Dart's code has no unwind rules, and only there is the register sure to hold the Thread.
uint64_t ThreadInRegister(const Capture& capture, CodeMap& code) {
  const bool is_in_dart = !capture.Has(ISOPROF_CAPTURE_NO_USER_STACK) &&
                          code.At(capture.header.pc).step == CodeSite::Step::kNoRule;
  return is_in_dart ? capture.header.registers[kThreadRegister] : 0;
}

// A thread shows no isolate while it compiles, which is most of the time as a JIT starts. So this
// looks again and again for a moment, and the first captures wait for that. Without a JIT it looks
// once, since waiting would only keep it from the threads that start meanwhile.
std::optional<Layout> WatchThreads(const std::shared_ptr<const ByteSource>& source,
                                   const std::vector<uint64_t>& thread_pointers, bool has_jit) {
  constexpr int64_t kPatience = 10 * kMillisecond;
  for (const int64_t end_ns = MonotonicNow() + (has_jit ? kPatience : 0);;) {
    TargetMemory memory = Cached(source);
    const std::optional<Layout> layout = FindLayout(memory, thread_pointers);
    if (layout || MonotonicNow() >= end_ns) return layout;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

}  // namespace

Isolates::Isolates(VmHost& host, bool has_jit)
    : host_(host),
      has_jit_(has_jit),
      memory_(host),
      search_recipe_(memory_.SetRecipe(WriteSearchRecipe())) {}

std::string Isolates::Trouble() const {
  if (layout_ && (has_seen_isolate_ || restarts_ == 0)) return {};
  if (!memory_.trouble().empty()) return memory_.trouble();
  return "no isolate was found that is laid out as in the versions that isoprof knows";
}

std::span<const uint64_t> Isolates::FoundAtTick(const Capture& capture) const {
  for (const uint64_t id : recipes_) {
    if (const auto found = FindingsOf(capture.findings, id); !found.empty()) return found;
  }
  return {};
}

SearchTick Isolates::SearchTickOf(const Capture& capture) const {
  return SearchTick(FindingsOf(capture.findings, search_recipe_));
}

bool Isolates::IsReadLate(const Capture& capture) const {
  return late_ && late_->tid == capture.header.tid && late_->time_ns == capture.header.time_ns;
}

Tick Isolates::TickOf(const Capture& capture) const {
  if (HasTick(capture)) return Tick(FoundAtTick(capture));
  const auto* late = IsReadLate(capture) ? late_->findings->result() : nullptr;
  return late ? Tick(*late) : Tick();
}

// Dart 2 shows no isolate while a mutator collects. But there a Thread stays with its isolate.
const Isolates::Running* Isolates::RunningIn(const Capture& capture, const Tick& tick,
                                             bool runs_dart) {
  constexpr size_t kMostThreads = 10'000;
  if (last_.size() >= kMostThreads) last_.clear();
  Running& last = last_[capture.header.tid];
  last.user_tag.clear();
  if (tick.port == 0)
    return runs_dart && layout_->owner == 0 && last.thread == tick.thread ? &last : nullptr;
  last = {tick.thread,
          {tick.port, std::string(tick.name.empty() ? "[no name]" : tick.name)},
          UserTagOf(tick)};
  return &last;
}

void Isolates::Foresee(const Capture& capture) {
  constexpr size_t kMostThreads = 1024;
  if (layout_ && layout_->is_complete()) return;
  const uint64_t pointer = HasTick(capture) ? Tick(FoundAtTick(capture)).thread_pointer
                                            : SearchTickOf(capture).thread_pointer;
  if (thread_pointers_.size() >= kMostThreads) thread_pointers_.clear();
  has_new_thread_ |= pointer != 0 && thread_pointers_.insert(pointer).second;
}

const Errand* Isolates::Awaits(const Capture& capture, CodeMap& code) {
  if (const Errand* opening = memory_.Awaits()) return opening;
  if (!memory()) return nullptr;
  if (const Errand* searching = Search(capture, code)) return searching;
  if (const Errand* following = ReadLate(capture)) return following;
  return ReadLabel(capture);
}

// A copy from the tick is best, since the thread may have left its isolate by now. But a thread
// that stays in native code gives none, and nor does a process that has no recipe yet.
const Errand* Isolates::Search(const Capture& capture, CodeMap& code) {
  if (searching_ && !searching_->is_over()) return searching_.get();
  if (const auto done = std::exchange(searching_, nullptr); done && done->result())
    TakeIn(*done->result());
  CheckLayout(capture, code);
  if (layout_ ? layout_->is_complete() : failed_copies_ == kMostFailedCopies) return nullptr;
  Foresee(capture);
  const SearchTick tick = SearchTickOf(capture);
  const uint64_t thread = ThreadInRegister(capture, code);
  if (thread != 0 && (tick.thread != 0 || !layout_) && on_copies_.IsDue(capture)) {
    failed_copies_ += tick.thread != 0;
    ThreadCopy copy{tick.slot, thread, {tick.words.begin(), tick.words.end()}};
    searching_ = host_.files().Post([source = memory(), copy = std::move(copy)](const auto&) {
      TargetMemory memory = Cached(source);
      return FindLayout(memory, copy);
    });
  } else if (std::exchange(has_new_thread_, false) ||
             (!thread_pointers_.empty() && on_threads_.IsDue(capture))) {
    std::vector<uint64_t> pointers(thread_pointers_.begin(), thread_pointers_.end());
    searching_ =
        host_.files().Post([source = memory(), all = std::move(pointers), has_jit = has_jit_](
                               const auto&) { return WatchThreads(source, all, has_jit); });
  }
  return searching_.get();
}

// A layout is found by shapes, in an isolate that may be ending as it is read. Dart's code always
// runs in an isolate, so a layout that never shows one there is wrong, and the search starts again.
void Isolates::CheckLayout(const Capture& capture, CodeMap& code) {
  constexpr int kMisses = 5, kMostRestarts = 10;
  if (has_seen_isolate_ || !layout_ || layout_->slot == 0 || restarts_ == kMostRestarts ||
      static_cast<int64_t>(capture.header.time_ns) <= checked_until_ns_ ||
      ThreadInRegister(capture, code) == 0)
    return;
  checked_until_ns_ = static_cast<int64_t>(capture.header.time_ns);
  has_seen_isolate_ = Tick(FoundAtTick(capture)).port != 0;
  if (has_seen_isolate_ || ++misses_ < kMisses) return;
  ++restarts_;
  layout_->slot = 0;
  memory_.SetRecipe(WriteSearchRecipe());
}

void Isolates::TakeIn(const std::optional<Layout>& found) {
  if (!found && !layout_ && failed_copies_ == kMostFailedCopies) memory_.SetRecipe({});
  if (!found || (layout_ && layout_->slot != 0 && !found->is_complete())) return;
  layout_ = found;
  if (layout_->slot == 0) return;
  recipes_.insert(memory_.SetRecipe(WriteRecipe(*layout_)));
  misses_ = 0;
  checked_until_ns_ = MonotonicNow();
}

// For the first sweep of a process, which comes before its recipe. A thread that runs may have gone
// on to another isolate by now, but not one whose stack is still the same.
const Errand* Isolates::ReadLate(const Capture& capture) {
  constexpr size_t kMostStackBytes = 16 << 10;
  if (late_ && !late_->findings->is_over()) return late_->findings.get();
  const uint64_t pointer = SearchTickOf(capture).thread_pointer;
  if (pointer == 0 || !layout_ || layout_->slot == 0 || IsReadLate(capture) ||
      capture.header.state != static_cast<uint8_t>(ThreadState::kBlocked))
    return nullptr;
  const auto read =
      [source = memory(), layout = *layout_, pointer, address = capture.header.stack_address,
       stack = std::string(capture.stack.data(), std::min(capture.stack.size(), kMostStackBytes))](
          const TargetFiles::View&) {
        TargetMemory memory(source);
        std::vector<uint64_t> findings = FollowLate(memory, layout, pointer);
        if (memory.Bytes(address, stack.size()) != stack) findings.clear();
        return findings;
      };
  late_ = {capture.header.tid, capture.header.time_ns, host_.files().Post(read)};
  return late_->findings.get();
}

// An isolate keeps its tags for life, and never gives an id to another.
const Errand* Isolates::ReadLabel(const Capture& capture) {
  constexpr size_t kMostLabels = 10'000;
  if (reading_ && !reading_->is_over()) return reading_.get();
  if (const auto done = std::exchange(reading_, nullptr); done && done->result())
    labels_[asked_].text = std::move(*done->result());
  const Tick tick = TickOf(capture);
  if (tick.user_tag <= kDefaultUserTag) return nullptr;
  if (labels_.size() >= kMostLabels) labels_.clear();
  asked_ = {tick.port, tick.user_tag};
  Label& label = labels_[asked_];
  const auto time_ns = static_cast<int64_t>(capture.header.time_ns);
  if (!label.text.empty() || time_ns <= label.read_ns) return nullptr;
  label.read_ns = std::max(MonotonicNow(), time_ns);
  reading_ = host_.files().Post([source = memory(), format = layout_->heap, id = tick.user_tag,
                                 object = tick.user_tag_object](const auto&) {
    TargetMemory memory(source);
    memory.Allow(1 << 20);
    return LabelOfUserTag({memory, format}, object, id);
  });
  return reading_.get();
}

std::string Isolates::UserTagOf(const Tick& tick) const {
  if (tick.user_tag <= kDefaultUserTag) return {};
  const auto found = labels_.find({tick.port, tick.user_tag});
  if (found == labels_.end() || found->second.text.empty()) return "[unknown]";
  return found->second.text;
}

}  // namespace isoprof::dart
