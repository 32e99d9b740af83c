// Says who held the GIL during a wait for it, which mostly a timer ends. The waiter's capture has
// the holder's state, and the holder's newest sample has its thread and its stack.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "model/tables.h"

namespace isoprof::cpython {

class GilHolders {
 public:
  explicit GilHolders(Tables& tables) : tables_(tables) {}

  // For each capture. `awaited` is the holder's state if the thread waits for the GIL, and else 0.
  void OnCapture(uint32_t tid, uint64_t own_state, uint64_t awaited) {
    capture_ = {tid, own_state, awaited};
  }
  // For the sample of the last capture.
  void OnSample(const Sample& sample);

 private:
  struct States {
    uint32_t tid = 0;
    uint64_t own = 0;
    uint64_t awaited = 0;
  };

  Tables& tables_;
  States capture_;
  // By state, of the threads as they did not wait for it.
  PerGeneration<std::unordered_map<uint64_t, Sample>> newest_;
};

}  // namespace isoprof::cpython
