// Tells the recorders of the code that the program loads. The interrupter's alone.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "model/mapping.h"

namespace isoprof {

// Held while the interrupter is inside the loader, whose lock a forked child would inherit held.
std::mutex& LoaderMutex();

class CodeReporter {
 public:
  // Passes on each mapping that is new. If `send` returns false, the next call tries again.
  void Report(const std::function<bool(const Mapping&)>& send);

 private:
  std::optional<uint64_t> version_;   // of the loaded code, when all of it was last sent
  std::map<uint64_t, Mapping> sent_;  // by start
};

}  // namespace isoprof
