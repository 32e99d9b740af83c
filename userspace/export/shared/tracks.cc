#include "export/shared/tracks.h"

namespace isoprof {
namespace {

// Above the tids that systems give, and within the 31 bits that viewers keep.
constexpr uint32_t kFirstMadeUpTid = 1'000'000'000;

}  // namespace

const Track& Tracks::For(ThreadId thread, IsolateId isolate, Role role) {
  if (per_thread_ && thread != 0) isolate = 0;
  const bool helper = role == Role::kHelper;
  const uint64_t key = uint64_t{thread} << 32 | isolate;
  FlatMap<uint32_t>& assigned = assigned_[helper ? 1 : 0];
  if (const uint32_t* index = assigned.Find(key)) return tracks_[*index];
  const Kind kind = isolate == 0 ? Kind::kThread : helper ? Kind::kHelper : Kind::kMutator;
  const uint32_t index = Assign(kind, thread, isolate);
  assigned[key] = index;
  return tracks_[index];
}

const Track& Tracks::ForLosses() {
  // Losses belong to no process, and a track must.
  const auto& threads = profile_.tables().threads;
  Track& track = Find(Kind::kLosses, threads.size() > 1 ? threads[1].pid : 0, 0, 0);
  track.name = kLostFrame;
  return track;
}

const Track& Tracks::ForProcess(uint32_t pid) {
  Track& track = Find(Kind::kProcess, pid, 0, 0);
  track.name = "[recording]";
  return track;
}

std::string Tracks::IsolateName(IsolateId isolate) const {
  const std::string& name = profile_.String(profile_.tables().isolates[isolate].name);
  return name.empty() ? "isolate " + std::to_string(isolate) : name;
}

Track& Tracks::Find(Kind kind, uint32_t pid, uint32_t tid, IsolateId isolate) {
  const auto next = static_cast<uint32_t>(tracks_.size());
  const auto [entry, is_new] = indices_.try_emplace({kind, pid, tid, isolate}, next);
  if (is_new) tracks_.push_back({next, pid, kind == Kind::kThread ? tid : kFirstMadeUpTid + next});
  return tracks_[entry->second];
}

uint32_t Tracks::Assign(Kind kind, ThreadId thread_id, IsolateId isolate) {
  const Thread& thread = profile_.tables().threads[thread_id];
  const uint32_t pid = thread_id != 0 ? thread.pid : profile_.tables().isolates[isolate].pid;
  if (thread.process_name != 0) process_names_[pid] = ShownProcessName(profile_.tables(), thread);

  std::string thread_name = profile_.String(thread.name);
  if (thread_name.empty()) thread_name = "thread " + std::to_string(thread.tid);
  Track& track = Find(kind, pid, kind == Kind::kMutator ? 0 : thread.tid, isolate);
  track.name = kind == Kind::kThread ? thread_name : IsolateName(isolate);
  if (kind == Kind::kHelper) track.name += " (helper " + thread_name + ")";
  return track.index;
}

}  // namespace isoprof
