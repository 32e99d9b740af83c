// Puts samples, events and losses in the order of their times.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "profile/profile.h"
#include "profile/sorter.h"
#include "profile/walker.h"

namespace isoprof {

class TimeOrder {
 public:
  // `visitor` must outlive this. It is called as the records become due, by the rules of Sorter.
  TimeOrder(const ProfileVisitor& visitor, ScratchFactory scratch, Cores cores);

  // Takes in the kinds of record that the visitor wants, and their horizon.
  FullVisitor Collector();
  bool Release(int64_t time_ns) { return sorter_.Release(time_ns); }
  // Gives the visitor the rest.
  Status Finish() { return sorter_.Finish(); }

 private:
  void Visit(std::string_view item);

  const ProfileVisitor& visitor_;
  std::vector<Argument> arguments_;
  Sorter sorter_;
};

}  // namespace isoprof
