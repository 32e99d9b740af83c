// The way to one target's files. Any access can block for good, as on FUSE or NFS, so it is an
// errand in the target's own lane.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "base/errands.h"
#include "compat/process.h"

namespace isoprof {

class TargetFiles {
 public:
  using View = std::shared_ptr<const FileView>;
  // As FileView::Of(), for this process. It runs in errands, so it must own what it uses.
  using Finder = std::function<View(View likely)>;

  // `likely` is the view of the process that it came from, or null.
  TargetFiles(Errands& errands, Finder find, View likely)
      : errands_(errands), shared_(std::make_shared<Shared>(std::move(find), std::move(likely))) {}

  // Runs `work(view)` with the last view that was found.
  template <typename Work>
  auto Post(Work work) {
    return errands_.Post(lane_, [shared = shared_, work = std::move(work)] {
      const View last = shared->Last();
      return work(last ? last : shared->Refresh(0));
    });
  }

  // The same with a view that was found after this call: a daemon changes its user and root without
  // an exec.
  template <typename Work>
  auto PostWithFreshView(Work work) {
    return errands_.Post(lane_, [shared = shared_, turn = ++shared_->asked,
                                 work = std::move(work)] { return work(shared->Refresh(turn)); });
  }

  // For work that takes long, and that no capture waits for. It has a lane of its own.
  template <typename Work>
  auto PostAside(Work work) {
    if (!side_lane_) side_lane_ = errands_.NewLane();
    auto errand = errands_.Post(
        side_lane_, [view = last_view(), work = std::move(work)] { return work(view); });
    last_aside_ = errand;
    return errand;
  }
  bool works_aside() const {
    const std::shared_ptr<const Errand> errand = last_aside_.lock();
    return errand && !errand->is_over();
  }

  // Null before the first errand.
  View last_view() const { return shared_->Last(); }

 private:
  struct Shared {
    Shared(Finder finder, View likely) : find(std::move(finder)), view(std::move(likely)) {}

    View Last() {
      const std::lock_guard lock(mutex);
      return view;
    }

    // One look serves all the errands that were waiting when it began.
    View Refresh(uint64_t turn) {
      if (turn != 0 && turn <= served) return Last();
      const uint64_t waiting = asked;
      View found = find(Last());
      served = waiting;
      const std::lock_guard lock(mutex);
      return view = std::move(found);
    }

    const Finder find;
    std::atomic<uint64_t> asked = 0;
    uint64_t served = 0;  // the lane's alone
    std::mutex mutex;
    View view;
  };

  Errands& errands_;
  const std::shared_ptr<Lane> lane_ = errands_.NewLane();
  std::shared_ptr<Lane> side_lane_;
  std::weak_ptr<const Errand> last_aside_;
  const std::shared_ptr<Shared> shared_;
};

}  // namespace isoprof
