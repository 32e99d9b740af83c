// The recorder's half of sampling by suspending: it finds the processes and their code, and passes
// on what the interrupter brings. A target needs nothing of isoprof's.
#include <algorithm>
#include <cmath>
#include <set>

#include "backends/fallback.h"
#include "backends/suspend/suspender.h"
#include "base/units.h"
#include "compat/process.h"
#include "compat/shared_memory.h"
#include "compat/windows/processes.h"

namespace isoprof {
namespace {

// Windows' timers fire at most every half millisecond.
constexpr double kMaxSuspendRateHz = 2000;
constexpr size_t kDefaultInboxBytes = size_t{32} << 20;
constexpr int64_t kRegionSearchInterval = 100 * kMillisecond;

class SuspendBackend final : public Backend {
 public:
  explicit SuspendBackend(const BackendOptions& options)
      : follows_children_(options.follow_children),
        inbox_(options.buffer_size != 0 ? options.buffer_size : kDefaultInboxBytes),
        suspender_(options, inbox_) {
    (void)SetRate(options.rate_hz);
  }

  std::string_view name() const override { return "fallback"; }
  uint32_t rate_hz() const override { return static_cast<uint32_t>(std::lround(rate_hz_)); }
  bool sees_every_change() const override { return false; }

  Status AddTarget(uint32_t pid, TargetStart start) override {
    const bool launched = start == TargetStart::kAtExec;
    ISOPROF_TRY(Follow(pid, launched, nullptr));
    if (launched && follows_children_) jobs_.push_back(JobOfCommand(pid));
    return {};
  }

  Status SetRegion(uint32_t pid, const std::shared_ptr<isoprof_region>& region) override {
    ISOPROF_TRY(Follow(pid, false, region));
    targets_[pid].may_make_region = false;
    suspender_.SetRegion(pid, region);
    return {};
  }

  Status SetRecipe(uint32_t pid, const isoprof_recipe& recipe) override {
    suspender_.SetRecipe(pid, recipe);
    return {};
  }

  Status SetRate(double rate_hz) override {
    rate_hz_ = std::min(rate_hz, kMaxSuspendRateHz);
    suspender_.SetPeriod(PeriodOfRate(rate_hz_));
    if (rate_hz > rate_hz_) {
      inbox_.Put({.kind = News::Kind::kLastingNote,
                  .bytes = "the rate is clamped to " + FormatCount(this->rate_hz()) +
                           " Hz, the most that Windows' timers give"});
    }
    return {};
  }

  Status WakeOn(intptr_t handle) override {
    wakers_.push_back(reinterpret_cast<HANDLE>(handle));
    return {};
  }

  Status Start() override { return suspender_.Start(); }
  void Stop() override { suspender_.Stop(); }

  void Wait(int64_t timeout_ns) override {
    WaitForMultipleObjects(static_cast<DWORD>(wakers_.size()), wakers_.data(), FALSE,
                           static_cast<DWORD>(timeout_ns / kMillisecond));
  }

  void Drain(int64_t until_ns, CaptureSink& sink) override {
    for (auto& [pid, target] : targets_) target.checked.clear();
    for (const News& news : inbox_.TakeUntil(until_ns)) Deliver(news, sink);
    for (const UniqueHandle& job : jobs_) {
      // One that has ended already cannot be followed.
      for (const uint32_t pid : ProcessesOf(job.get())) (void)Follow(pid, true, nullptr);
    }
    if (until_ns >= next_region_search_ns_) {
      next_region_search_ns_ = until_ns + kRegionSearchInterval;
      SearchForRegions(sink);
    }
  }

 private:
  struct Target {
    UniqueHandle process;  // keeps the pid from being used again
    bool may_make_region = false;
    std::map<uint64_t, Mapping> images;  // that the recorder was told of, by their ends
    std::set<uint64_t> checked;          // in this round
  };

  Status Follow(uint32_t pid, bool launched, const std::shared_ptr<isoprof_region>& region) {
    if (targets_.contains(pid)) return {};
    Result<UniqueHandle> own = OpenToRead(pid);
    Result<UniqueHandle> samplers = OpenToRead(pid);
    if (!own.ok() || !samplers.ok()) {
      return Error{"cannot record process " + std::to_string(pid) + ": " +
                   (own.ok() ? samplers : own).error().message +
                   ". Run isoprof as its user, and elevated if it is"};
    }
    // A launched one hands its region over.
    targets_[pid] = {.process = std::move(*own), .may_make_region = !launched};
    suspender_.Add(pid, std::move(*samplers), launched, region);
    return {};
  }

  void SearchForRegions(CaptureSink& sink) {
    for (const auto& [pid, target] : targets_) {
      if (!target.may_make_region) continue;
      if (const auto memory = FindSharedMemory(pid); memory.ok() && *memory)
        sink.OnMapping(pid, {.path = "section:" ISOPROF_REGION_NAME});
    }
  }

  void Deliver(const News& news, CaptureSink& sink) {
    switch (news.kind) {
      case News::Kind::kCapture:
        if (const std::optional<Capture> capture = Capture::Parse(news.bytes)) {
          CheckImageAt(news.pid, capture->header.pc, sink);
          sink.OnCapture(*capture);
        }
        return;
      case News::Kind::kLoss:
        return sink.OnLoss(news.samples, news.weight_ns);
      case News::Kind::kNewThread:
        return sink.OnFork(news.pid, 0, news.pid, news.tid);
      case News::Kind::kThreadName:
        return sink.OnThreadName(news.pid, news.tid, news.bytes);
      case News::Kind::kThreadExit:
        return sink.OnThreadExit(news.pid, news.tid);
      case News::Kind::kProcessExit:
        targets_.erase(news.pid);
        return sink.OnProcessGone(news.pid);
      case News::Kind::kNote:
        return sink.OnNote(news.bytes);
      case News::Kind::kLastingNote:
        return sink.OnLastingNote(news.bytes);
    }
  }

  // The recorder finds new code by itself, but not that a DLL has taken the place of another. So
  // each image that is sampled is checked once a round. Listing all mappings would take too long.
  void CheckImageAt(uint32_t pid, uint64_t pc, CaptureSink& sink) {
    constexpr uint64_t kGranule = 64 << 10;  // at a multiple of which each image starts
    Target& target = targets_[pid];
    const auto known = target.images.upper_bound(pc);
    const bool is_known = known != target.images.end() && known->second.start <= pc;
    if (!target.checked.insert(is_known ? known->second.start : pc - pc % kGranule).second) return;
    if (is_known && ImagePathAt(target.process.get(), pc) == known->second.path) return;
    const std::optional<Mapping> image = ImageAt(target.process.get(), pc);
    if (!image) return;
    std::erase_if(target.images, [&](const auto& old) {
      return old.second.start < image->end && image->start < old.second.end;
    });
    target.images[image->end] = *image;
    sink.OnMapping(pid, *image);
  }

  const bool follows_children_;
  double rate_hz_ = 0;
  Inbox inbox_;
  Suspender suspender_;
  std::vector<HANDLE> wakers_{inbox_.filling()};
  std::vector<UniqueHandle> jobs_;
  std::map<uint32_t, Target> targets_;
  int64_t next_region_search_ns_ = 0;
};

}  // namespace

Result<std::unique_ptr<Backend>> CreateFallbackBackend(const BackendOptions& options) {
  if (!options.measure.is_time())
    return Error{"on Windows, isoprof samples only time; leave --event out"};
  for (const Finding& finding : DiagnoseFallback()) {
    if (finding.level == Finding::Level::kObstacle)
      return Error{finding.what + "; " + finding.cure};
  }
  return std::make_unique<SuspendBackend>(options);
}

std::vector<Finding> DiagnoseFallback() {
  using Level = Finding::Level;
  if (ThreadsOf(GetCurrentProcess()).empty()) {
    return {{Level::kObstacle, "this system does not list a process's threads",
             "use Windows 10 or later, or wine 8 or later"}};
  }
  std::vector<Finding> findings = {
      {Level::kFine, "threads are sampled by suspending them, which needs no privilege"},
      {Level::kLimit, "no kernel frames, and -p does not follow children",
       "for children, launch the program with `isoprof record -- COMMAND`"}};
  if (!Alarm().is_precise()) {
    findings.push_back({Level::kLimit, "timers fire only with the scheduler, mostly at 64 Hz",
                        "use Windows 10 1803 or later"});
  }
  if (!ThreadClock().is_exact()) {
    findings.push_back({Level::kLimit,
                        "a thread's CPU clock moves in steps, so weights are estimates, and time "
                        "in system calls is missed",
                        "use Windows itself, on x86-64"});
  }
  return findings;
}

}  // namespace isoprof
