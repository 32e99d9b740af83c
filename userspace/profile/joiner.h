// Makes one recording of several, such as the files of --rotate. What they define alike is defined
// once, so the result needs about the memory of one. Their times are placed by the wall clock.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/record_sink.h"
#include "profile/profile.h"

namespace isoprof {

class Joiner {
 public:
  // `out` must outlive the joiner.
  explicit Joiner(RecordSink& out);
  Joiner(const Joiner&) = delete;
  Joiner& operator=(const Joiner&) = delete;
  ~Joiner();

  // In any order. `name` is for messages. Fails if the mode is not that of the others.
  Status Add(const Profile& profile, const std::string& name);
  void Finish();
  // Given what `out` has stored, fails if a sample has come from two of the recordings.
  Status CheckApart(const RecordSource& joined) const;

 private:
  class Sink;
  std::unique_ptr<Sink> sink_;
};

}  // namespace isoprof
