// Puts samples, events and losses in the order of their times.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/bytes.h"
#include "base/result.h"
#include "profile/profile.h"
#include "profile/sorter.h"

namespace isoprof {

class TimeOrder {
 public:
  // `visitor` must outlive this.
  TimeOrder(const ProfileVisitor& visitor, ScratchFactory scratch)
      : visitor_(visitor), sorter_(std::move(scratch)) {}

  // Takes in the kinds of record that the visitor wants.
  ProfileVisitor Collector();
  // Gives the visitor all that was collected. `progress` may be empty.
  Status Deliver(const std::function<void(double)>& progress);

 private:
  void Add(int64_t time_ns, int64_t duration_ns);

  const ProfileVisitor& visitor_;
  Sorter sorter_;
  std::string item_;
  uint64_t count_ = 0;
};

}  // namespace isoprof
