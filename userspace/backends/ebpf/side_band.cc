#include "backends/ebpf/side_band.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "bpf/advert.h"
#include "compat/linux/proc.h"

namespace isoprof {
namespace {

// The fixed parts of the records, as perf_event_open(2) gives them. A name may follow.
struct ThreadRecord {
  perf_event_header header;
  uint32_t pid, tid;
};
struct TaskRecord {
  perf_event_header header;
  uint32_t pid, parent_pid, tid, parent_tid;
};
struct MappingRecord {
  ThreadRecord thread;
  uint64_t start, size, file_offset;
  uint32_t major, minor;
  uint64_t inode, inode_generation;
  uint32_t protection, flags;
};

template <typename T>
T Fixed(const std::string& record) {
  T fixed{};
  std::memcpy(&fixed, record.data(), std::min(sizeof fixed, record.size()));
  return fixed;
}

template <typename T>
std::string_view NameAfter(const std::string& record) {
  return record.c_str() + std::min(sizeof(T), record.size());
}

void SendOne(const std::string& record, int64_t time_ns, CaptureSink& sink) {
  const auto thread = Fixed<ThreadRecord>(record);
  switch (thread.header.type) {
    case PERF_RECORD_FORK: {
      const auto task = Fixed<TaskRecord>(record);
      if (sink.Follows(task.parent_pid)) {
        sink.OnFork(task.parent_pid, task.parent_tid, task.pid, task.tid);
      } else if (task.pid == task.tid && sink.Follows(task.pid)) {
        sink.OnProcessGone(task.pid);
      }
      break;
    }
    case PERF_RECORD_EXIT:
      if (sink.Follows(thread.pid)) sink.OnThreadExit(thread.pid, Fixed<TaskRecord>(record).tid);
      break;
    case PERF_RECORD_COMM:
      if (!sink.Follows(thread.pid)) break;
      if (thread.header.misc & PERF_RECORD_MISC_COMM_EXEC) {
        sink.OnExec(thread.pid, NameAfter<ThreadRecord>(record));
      } else if (isoprof_read_advert(NameAfter<ThreadRecord>(record).data()) == 0) {
        sink.OnThreadName(thread.pid, thread.tid, NameAfter<ThreadRecord>(record));
      }
      break;
    case PERF_RECORD_MMAP2: {
      if (!sink.Follows(thread.pid)) break;
      const auto map = Fixed<MappingRecord>(record);
      sink.OnMapping(thread.pid, {map.start, map.start + map.size, map.file_offset,
                                  MappedPath(NameAfter<MappingRecord>(record)), map.inode,
                                  map.inode_generation, time_ns});
      break;
    }
    default:
      break;
  }
}

}  // namespace

uint64_t SideBand::Add(std::string record) {
  uint64_t time_ns = 0;
  std::memcpy(&time_ns, record.data() + record.size() - sizeof time_ns, sizeof time_ns);
  Push({time_ns, std::move(record)});
  return time_ns;
}

void SideBand::AddGap(uint64_t time_ns, int64_t until_ns) { Push({time_ns, {}, until_ns}); }

void SideBand::Push(Record record) {
  sorted_ = sorted_ && (records_.empty() || records_.back().time_ns <= record.time_ns);
  records_.push_back(std::move(record));
}

void SideBand::Send(uint64_t time_ns, CaptureSink& sink) {
  if (!std::exchange(sorted_, true)) {
    std::stable_sort(records_.begin(), records_.end(),
                     [](const Record& a, const Record& b) { return a.time_ns < b.time_ns; });
  }
  for (; !records_.empty() && records_.front().time_ns <= time_ns; records_.pop_front()) {
    const Record& record = records_.front();
    if (record.bytes.empty()) {
      sink.OnChangesLost(record.gap_until_ns);
    } else if (Fixed<perf_event_header>(record.bytes).type == PERF_RECORD_THROTTLE) {
      throttled_ = true;
      sink.OnTally("timer.throttled", 1);
    } else {
      SendOne(record.bytes, static_cast<int64_t>(record.time_ns) - clock_offset_ns_, sink);
    }
  }
}

}  // namespace isoprof
