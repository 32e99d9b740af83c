#include "recorder/pipeline.h"

#include <utility>

#include "base/units.h"
#include "compat/this_process.h"

namespace isoprof {
namespace {

// About 25 MB of stacks and strings.
constexpr size_t kMaxTableEntries = 500'000;
constexpr int64_t kSweepInterval = 500 * kMillisecond;

}  // namespace

Pipeline::Pipeline(RecordSink& sink, const RecorderOptions& options, Backend& backend)
    : tables_(sink),
      symbolizer_(tables_,
                  [&backend](uint64_t address) { return backend.KernelFunctionAt(address); }),
      runtimes_(tables_, processes_, options.merges_traces),
      vms_(tables_, processes_, options.streams),
      follow_children_(options.sampling.follow_children),
      horizon_ns_(options.horizon_ns),
      on_sample_(options.on_sample) {
  SetMaxDepth(options.sampling.max_depth);
  processes_.SetObserver(runtimes_);
  if (!backend.sees_every_change()) processes_.LookForUnknownCode();
}

Status Pipeline::Attach(uint32_t pid) { return Follows(pid) ? Status() : processes_.Attach(pid); }

void Pipeline::AdaptLaunch(Launch& launch) {
  if (!FileView::Of(CurrentPid(), nullptr)->has_logs()) return;
  if (horizon_ns_ != 0) launch.ForgoTraces();
  for (const auto& runtime : modules_.runtimes()) runtime->Prepare(launch);
  runtimes_.SetLaunched();
}

void Pipeline::BeginRound(int64_t now_ns) {
  now_ns_ = now_ns;
  processes_.NameMoreThreads();
  vms_.BeginRound();
  runtimes_.BeginRound(now_ns);
}

bool Pipeline::EndRound(bool all) {
  if (std::exchange(changes_lost_, false)) processes_.ReadAllAgain();
  const bool done = vms_.EndRound(now_ns_, all);
  symbolizer_.Deliver(now_ns_);
  if (tables_.size() > kMaxTableEntries) Forget();
  if (all || now_ns_ >= next_sweep_ns_) {
    next_sweep_ns_ = now_ns_ + kSweepInterval;
    processes_.RemoveExitedBefore(now_ns_ - kSweepInterval);
    runtimes_.EndRound();
    tables_.SendTallies();
  }
  return done;
}

std::function<bool()> Pipeline::Checkpoint() {
  const int64_t settled_ns = runtimes_.Checkpoint(now_ns_ - horizon_ns_);
  return [this, settled_ns, asked = symbolizer_.asked()] {
    return now_ns_ >= settled_ns && symbolizer_.delivered() >= asked;
  };
}

void Pipeline::Finish(const std::vector<File>& traces) {
  vms_.EndAll(now_ns_);
  runtimes_.Finish(traces);
  EndRound(true);
  WaitForNames();
}

void Pipeline::Forget() {
  stacks_.Forget();
  vms_.Forget();
  runtimes_.Forget();
  processes_.ForgetSites();
  modules_.ForgetSites();
  tables_.Forget();
}

void Pipeline::OnCapture(const Capture& capture) {
  const isoprof_capture& header = capture.header;
  TargetProcess& process = processes_.Get(header.pid);
  Vm* vm = vms_.Find(header.pid);
  const StackBuilder::Built built = stacks_.Build(capture, process, vm ? &vm->names() : nullptr);
  Sample sample{.time_ns = static_cast<int64_t>(header.time_ns),
                .weight_ns = static_cast<int64_t>(header.weight_ns),
                .stack = built.stack,
                .thread = processes_.IdOf(process, header.tid, TextOf(header.thread_name)),
                .cpu = header.cpu,
                .state = static_cast<ThreadState>(header.state)};
  if (vm) {
    vm->NoteThread(header.local_tid, header.tid);
    sample.isolate = vm->names().Isolate(header.isolate);
    sample.role = RoleOf(sample.isolate, header.role);
    sample.vm_tag = vm->names().Name(header.vm_tag);
    sample.user_tag = vm->names().Name(header.user_tag);
  }
  if (capture.Has(ISOPROF_CAPTURE_SLOT_UNREAD) && !capture.Has(ISOPROF_CAPTURE_NO_USER_STACK))
    tables_.Tally("samples.isolate_unknown");
  tables_.sink().OnSample(sample);
  if (on_sample_) on_sample_(capture, sample);
  ++progress_.samples;
  progress_.truncated += built.truncated;
}

void Pipeline::OnLoss(uint64_t samples, int64_t weight_ns) {
  tables_.sink().OnLoss({now_ns_, samples, weight_ns});
  progress_.lost += samples;
}

void Pipeline::OnMapping(uint32_t pid, const Mapping& mapping) {
  if (mapping.path.ends_with(":" ISOPROF_REGION_NAME)) {
    advertised_.insert(pid);
  } else {
    processes_.AddMapping(processes_.Get(pid), mapping);
  }
}

void Pipeline::EndImage(uint32_t pid) {
  vms_.End(pid, now_ns_);
  runtimes_.End(pid);
}

void Pipeline::OnFork(uint32_t parent_pid, uint32_t parent_tid, uint32_t pid, uint32_t tid) {
  if (pid != parent_pid && !follow_children_) return OnProcessGone(pid);
  if (pid != parent_pid) EndImage(pid);
  processes_.Fork(processes_.Get(parent_pid), parent_tid, pid, tid);
}

void Pipeline::OnExec(uint32_t pid, std::string_view name) {
  EndImage(pid);
  processes_.Exec(processes_.Get(pid), name);
}

void Pipeline::OnThreadName(uint32_t pid, uint32_t tid, std::string_view name) {
  processes_.Rename(processes_.Get(pid), tid, name);
}

void Pipeline::OnThreadExit(uint32_t pid, uint32_t tid) {
  processes_.Exit(processes_.Get(pid), tid, now_ns_);
}

void Pipeline::OnProcessGone(uint32_t pid) {
  EndImage(pid);
  processes_.Remove(pid);
}

void Pipeline::OnChangesLost(int64_t) {
  changes_lost_ = true;
  tables_.Tally("mappings.lost_and_read_again");
}

}  // namespace isoprof
