#include "recorder/vms.h"

#include "base/text.h"

namespace isoprof {
namespace {

constexpr size_t kMaxStreamsSeen = 4 * ISOPROF_MAX_STREAMS;

}  // namespace

Vm* Vms::Find(uint32_t pid) {
  const auto vm = vms_.find(pid);
  return vm == vms_.end() ? nullptr : &vm->second;
}

Result<Vm*> Vms::Add(uint32_t pid, std::unique_ptr<SharedMemory> memory,
                     TimelineReader::Start start) {
  ISOPROF_ASSIGN(RegionView region, RegionView::Open(std::move(memory)));
  const uint32_t owner = Acquire(region->header.pid);
  if (owner != pid && owner != LocalIdOf(pid).value_or(owner))
    return Error{"its region is another process's"};
  Vm* known = Find(pid);
  if (known && Acquire(known->region()->header.created_ns) == Acquire(region->header.created_ns))
    return known;
  End(pid, MonotonicNow());
  clock_.Calibrate();
  return &vms_.try_emplace(pid, context_, pid, std::move(region), start).first->second;
}

void Vms::End(uint32_t pid, int64_t end_ns) {
  Vm* vm = Find(pid);
  if (!vm) return;
  clock_.Calibrate();
  vm->SendOpenSpans(context_.tables.sink(), end_ns);
  vm->ReadIdleTimes(end_ns, true);
  ReadSnapshotRequest(*vm);
  const RegionView& region = vm->region();
  for (size_t i = 1; i < UsedOf(region->streams, region->header.stream_count) &&
                     streams_seen_.size() < kMaxStreamsSeen;
       ++i) {
    streams_seen_.insert(AsciiLower(region.NameOf(Acquire(region->streams[i].name)).text));
  }
  vms_.erase(pid);
}

void Vms::EndAll(int64_t end_ns) {
  while (!vms_.empty()) End(vms_.begin()->first, end_ns);
  NoteUnknownStreams();
}

void Vms::NoteUnknownStreams() {
  if (streams_seen_.size() >= kMaxStreamsSeen) return;
  constexpr size_t kMaxListedBytes = 400;
  std::string known;
  for (const std::string& name : streams_seen_) {
    known += known.empty() ? "there are: " : ", ";
    if (known.size() + name.size() > kMaxListedBytes) {
      known += "...";
      break;
    }
    known += name;
  }
  const std::string list = AsciiLower(context_.streams);
  for (const std::string_view word : Split(list, ",")) {
    const std::string name(word.front() == '-' ? Trim(word.substr(1)) : word);
    if (name == "all" || name == "none" || streams_seen_.contains(name)) continue;
    context_.tables.Note("no stream is called '" + name + "'; " +
                         (known.empty() ? "no target has any" : known));
  }
}

void Vms::BeginRound() {
  if (!vms_.empty()) clock_.Calibrate();
  for (auto& [pid, vm] : vms_) vm.ReadCode();
}

bool Vms::EndRound(int64_t now_ns, bool all) {
  bool done = true;
  for (auto next = vms_.begin(); next != vms_.end();) {
    auto& [pid, vm] = *next++;
    TargetProcess& process = context_.processes.Get(pid);
    process.code.generated().AdvanceTo(now_ns);
    if (process.HasExited()) {
      End(pid, now_ns);
      continue;
    }
    done &= vm.ReadEvents(all);
    vm.ReadIdleTimes(now_ns, all);
    ReadSnapshotRequest(vm);
  }
  return done;
}

void Vms::SendOpenSpans(RecordSink& to, std::optional<int64_t> end_ns) {
  for (auto& [pid, vm] : vms_) vm.SendOpenSpans(to, end_ns);
}

void Vms::ReadSnapshotRequest(Vm& vm) {
  // Unless a flight recorder runs, nobody takes them.
  constexpr size_t kMostRequests = 16;
  const std::optional<std::string> reason = vm.TakeSnapshotRequest();
  if (reason && snapshot_requests_.size() < kMostRequests) snapshot_requests_.insert(*reason);
}

void Vms::Forget() {
  for (auto& [pid, vm] : vms_) vm.names().Forget();
}

}  // namespace isoprof
