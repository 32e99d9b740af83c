// The files of a rotation that --keep-files may remove: those that this run has written, and those
// that an earlier run with --keep-files has written under the same names and marked. A file that
// has changed since is the user's. One thread at a time makes the calls, with the rights of the
// files' owner.
#pragma once

#include <cstddef>
#include <deque>
#include <set>
#include <string>
#include <vector>

#include "base/result.h"

namespace isoprof {

class KeptFiles {
 public:
  // `outputs` have no numbers.
  explicit KeptFiles(const std::vector<std::string>& outputs);

  // One for each output, in their order.
  void Add(const std::vector<std::string>& paths);
  // Leaves the newest `count` of each output, and `spared`. Returns why some could not be removed.
  std::vector<Error> Trim(size_t count, const std::set<std::string>& spared);

 private:
  struct Kept {
    std::string path;
    std::string stamp;
  };
  std::vector<std::deque<Kept>> files_;  // by output, the oldest first
};

}  // namespace isoprof
