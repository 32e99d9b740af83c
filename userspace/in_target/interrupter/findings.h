// Follows the region's recipe in the signal handler, and keeps the findings until the capture has
// its room in the ring.
#pragma once

#include <cstdint>

#include "bpf/capture.h"
#include "bpf/recipe.h"

namespace isoprof {

class Findings {
 public:
  // `capture` has its registers, its pid and its tid.
  Findings(const isoprof_recipe& recipe, const isoprof_capture& capture, uint64_t stack_end,
           uint64_t slot);
  Findings(const Findings&) = delete;
  ~Findings();

  // 0 unless the recipe has told it.
  uint64_t stack_top() const;
  // The room that they take after the capture's header.
  uint32_t size() const;
  void AddTo(isoprof_capture& capture, char* record) const;

 private:
  struct Bench;
  static Bench* TakeBench();

  Bench* bench_ = nullptr;
  uint32_t count_ = 0;
};

}  // namespace isoprof
