// Remembers the threads that were defined, so that what is learned of them only at the end can be
// put on the same ones.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "recorder/tables.h"

namespace isoprof {

class ThreadBook {
 public:
  struct Entry {
    uint32_t tid = 0;
    std::string name;
    std::string process_name;
    CachedId id;
  };

  explicit ThreadBook(Tables& tables) : tables_(tables) {}

  // `local_tid` is the id that the process itself sees.
  void Set(uint32_t pid, uint32_t local_tid, Entry entry) {
    constexpr size_t kMaxThreads = 100'000;
    if (entries_.size() < kMaxThreads || entries_.contains({pid, local_tid}))
      entries_[{pid, local_tid}] = std::move(entry);
  }

  // Names a thread that had no sample.
  void Offer(uint32_t pid, uint32_t local_tid, std::string_view name) {
    if (entries_.contains({pid, local_tid})) return;
    const auto other = entries_.lower_bound({pid, 0});
    const bool is_known = other != entries_.end() && other->first.first == pid;
    Set(pid, local_tid, {local_tid, std::string(name), is_known ? other->second.process_name : ""});
  }

  // Defines the thread again, as a twin that a Profile merges with it. 0 if the book is full.
  ThreadId IdOf(uint32_t pid, uint32_t local_tid) {
    Offer(pid, local_tid, {});
    const auto found = entries_.find({pid, local_tid});
    if (found == entries_.end()) return 0;
    Entry& entry = found->second;
    if (tables_.Renew(entry.id)) {
      tables_.sink().OnThread({entry.id.id, pid, entry.tid, tables_.String(entry.name),
                               tables_.String(entry.process_name)});
    }
    return entry.id.id;
  }

  // `is_gone` takes a pid, a local tid and a tid.
  template <typename Test>
  void DropIf(Test is_gone) {
    std::erase_if(entries_, [&](const auto& entry) {
      return is_gone(entry.first.first, entry.first.second, entry.second.tid);
    });
  }

 private:
  Tables& tables_;
  std::map<std::pair<uint32_t, uint32_t>, Entry> entries_;
};

}  // namespace isoprof
