// The source maps of one process. Each is read when a frame first needs it, in an errand that no
// capture waits for. The draining thread makes every call.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "runtimes/source_maps/source_map.h"
#include "runtimes/vm_reader.h"

namespace isoprof {

class SourceMaps {
 public:
  explicit SourceMaps(VmHost& host) : host_(host) {}

  // Completes the frame of a function that starts at `start` and runs at `offset`; either is -1 if
  // unknown. Returns false if the script's map has yet to be read, and the frame is the generated
  // one.
  bool Locate(const std::shared_ptr<const Script>& script, int32_t start, int32_t offset,
              NamedFrame& frame);

  // Returns whether any map has been read since the last call.
  bool TakeIn();
  const Errand* reading() const {
    return reading_.empty() ? nullptr : reading_.front().second.get();
  }

 private:
  using Reading = std::shared_ptr<Pending<Result<SourceMap>>>;

  VmHost& host_;
  std::map<std::weak_ptr<const Script>, Reading, std::owner_less<>> maps_;
  size_t sweep_at_ = 0;
  std::deque<std::pair<std::string, Reading>> reading_;  // with the script's name
  size_t failures_ = 0;
};

}  // namespace isoprof
