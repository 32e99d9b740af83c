#include "recorder/pipeline.h"

#include <utility>

#include "base/units.h"

namespace isoprof {
namespace {

// About 25 MB of stacks and strings.
constexpr size_t kMaxTableEntries = 500'000;
constexpr int64_t kSweepInterval = 500 * kMillisecond;

}  // namespace

Pipeline::Pipeline(RecordSink& sink, uint32_t max_depth) : tables_(sink) {
  stacks_.SetMaxDepth(max_depth);
}

Status Pipeline::Attach(uint32_t pid) {
  if (Follows(pid)) return {};
  ISOPROF_TRY(ListMappings(pid));
  processes_.Get(pid);
  return {};
}

void Pipeline::BeginRound(int64_t now_ns) { now_ns_ = now_ns; }

void Pipeline::EndRound() {
  if (std::exchange(changes_lost_, false)) processes_.ReadAllAgain();
  symbolizer_.Deliver();
  if (tables_.size() > kMaxTableEntries) Forget();
  if (now_ns_ < next_sweep_ns_) return;
  next_sweep_ns_ = now_ns_ + kSweepInterval;
  processes_.RemoveExitedBefore(now_ns_ - kSweepInterval);
  tables_.SendTallies();
}

void Pipeline::Finish() {
  symbolizer_.DeliverAll();
  tables_.SendTallies();
}

void Pipeline::Forget() {
  stacks_.Forget();
  processes_.ForgetSites();
  modules_.ForgetSites();
  tables_.Forget();
}

void Pipeline::OnCapture(const Capture& capture) {
  const isoprof_capture& header = capture.header;
  TargetProcess& process = processes_.Get(header.pid);
  const StackBuilder::Built built = stacks_.Build(capture, process);
  tables_.sink().OnSample({.time_ns = static_cast<int64_t>(header.time_ns),
                           .weight_ns = static_cast<int64_t>(header.weight_ns),
                           .stack = built.stack,
                           .thread = processes_.IdOf(process, header.tid),
                           .cpu = header.cpu,
                           .state = static_cast<ThreadState>(header.state)});
  ++progress_.samples;
  progress_.truncated += built.truncated;
}

void Pipeline::OnLoss(uint64_t samples, int64_t weight_ns) {
  tables_.sink().OnLoss({now_ns_, samples, weight_ns});
  progress_.lost += samples;
}

void Pipeline::OnMapping(uint32_t pid, const Mapping& mapping) {
  processes_.Map(processes_.Get(pid), mapping);
}

void Pipeline::OnFork(uint32_t parent_pid, uint32_t parent_tid, uint32_t pid, uint32_t tid) {
  processes_.Fork(processes_.Get(parent_pid), parent_tid, pid, tid);
}

void Pipeline::OnExec(uint32_t pid, std::string_view name) {
  processes_.Exec(processes_.Get(pid), name);
}

void Pipeline::OnThreadName(uint32_t pid, uint32_t tid, std::string_view name) {
  processes_.Rename(processes_.Get(pid), tid, name);
}

void Pipeline::OnThreadExit(uint32_t pid, uint32_t tid) {
  processes_.Exit(processes_.Get(pid), tid, now_ns_);
}

void Pipeline::OnChangesLost() {
  changes_lost_ = true;
  tables_.Tally("mappings.lost_and_read_again");
}

}  // namespace isoprof
