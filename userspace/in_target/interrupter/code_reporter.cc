#include "in_target/interrupter/code_reporter.h"

#include <new>
#include <tuple>

#include "compat/own_threads.h"

namespace isoprof {

// It is never destroyed, and not on the heap, since a fork handler must not fail.
std::mutex& LoaderMutex() {
  alignas(std::mutex) static char room[sizeof(std::mutex)];
  static auto* const mutex = new (room) std::mutex;
  return *mutex;
}

void CodeReporter::Report(const std::function<bool(const Mapping&)>& send) {
  std::unique_lock lock(LoaderMutex(), std::try_to_lock);
  if (!lock) return;
  const uint64_t version = LoadedCodeVersion();
  if (version == version_) return;
  const uint64_t limit = version_ ? EndOfCodeLoadedSince(*version_) : UINT64_MAX;
  lock.unlock();

  const auto identity = [](const Mapping& mapping) {
    return std::tie(mapping.end, mapping.inode, mapping.path);
  };
  std::map<uint64_t, Mapping> sent;
  bool is_complete = true;
  for (Mapping& mapping : ListOwnMappings(limit)) {
    const auto known = sent_.find(mapping.start);
    if ((known != sent_.end() && identity(known->second) == identity(mapping)) || send(mapping)) {
      sent.emplace(mapping.start, std::move(mapping));
    } else {
      is_complete = false;
    }
  }
  sent_.erase(sent_.begin(), sent_.lower_bound(limit));
  sent_.merge(sent);
  if (is_complete) version_ = version;
}

}  // namespace isoprof
