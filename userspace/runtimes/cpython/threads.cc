#include "runtimes/cpython/threads.h"

#include <utility>

#include "runtimes/cpython/objects.h"
#include "runtimes/survey/cached_memory.h"

namespace isoprof::cpython {

void ThreadNames::OnSample(uint32_t tid, int64_t time_ns, uint64_t oldest) {
  // A thread may be renamed.
  constexpr int64_t kInterval = kSecond;
  constexpr size_t kMostQuestions = 10'000;
  const auto [asked, is_new] = asked_ns_.try_emplace(tid, time_ns);
  if ((!is_new && time_ns - asked->second < kInterval) || next_.size() == kMostQuestions) return;
  asked->second = time_ns;
  next_.push_back({tid, host_.LocalTidOf(tid), oldest});
}

void ThreadNames::OnExit(uint32_t tid) { asked_ns_.erase(tid); }

bool ThreadNames::Tend(const Layout& layout, const std::shared_ptr<const ByteSource>& memory) {
  if (names_ && !names_->is_over()) return names_->StuckFor() < kSecond;
  if (const auto done = std::exchange(names_, nullptr); done && done->result()) {
    for (const auto& [tid, name] : *done->result()) {
      if (!name.empty() && host_.HasThread(host_.LocalTidOf(tid))) host_.ThreadOf(tid, name);
    }
  }
  if (!memory) next_.clear();
  if (next_.empty()) return false;
  names_ = host_.files().Post(
      [layout, memory, questions = std::exchange(next_, {})](const TargetFiles::View&) {
        TargetMemory cached = Cached(memory);
        std::map<uint32_t, std::string> names;
        for (const auto& [tid, local_tid, frame] : questions) {
          cached.Allow(8 << 20);
          names[tid] = Objects(layout, cached).NameOfThread(frame, local_tid);
        }
        return names;
      });
  return true;
}

}  // namespace isoprof::cpython
