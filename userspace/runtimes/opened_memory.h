// The memory of a reader's process, which an errand opens at once, and which its recipe reads at
// the tick. The draining thread makes every call.
#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "base/units.h"
#include "compat/clock.h"
#include "runtimes/vm_reader.h"

namespace isoprof {

class OpenedMemory {
 public:
  explicit OpenedMemory(VmHost& host)
      : host_(host), opening_(host.files().Post([pid = host.pid()](const TargetFiles::View& view) {
          return view->OpenMemory(pid);
        })) {}

  const Errand* Awaits() const { return opening_->is_over() ? nullptr : opening_.get(); }
  // Null until it is open, and if it cannot be.
  std::shared_ptr<const ByteSource> source() const {
    const auto* opened = opening_->result();
    return opened && opened->ok() ? **opened : nullptr;
  }
  // Returns the recipe's id.
  uint64_t SetRecipe(const isoprof_recipe& recipe) {
    if (const Status set = host_.SetRecipe(this, recipe); !set.ok())
      recipe_trouble_ = set.error().message;
    return recipe.id;
  }
  // Empty unless it cannot be opened, or a recipe was refused.
  std::string trouble() const {
    const auto* opened = opening_->result();
    return opened && !opened->ok() ? opened->error().message : recipe_trouble_;
  }

 private:
  VmHost& host_;
  std::string recipe_trouble_;
  const std::shared_ptr<Pending<Result<std::shared_ptr<const ByteSource>>>> opening_;
};

// Paces the attempts to find a VM's layout, which may not be there yet, or ever. One attempt serves
// all the captures from before it, and after many they become rare.
class Attempts {
 public:
  // If it is, the attempt counts as made.
  bool IsDue(const Capture& capture) {
    constexpr int kPromptAttempts = 200;
    const auto time_ns = static_cast<int64_t>(capture.header.time_ns);
    if (time_ns <= last_ns_ || (count_ >= kPromptAttempts && time_ns - last_ns_ < kSecond))
      return false;
    count_ += count_ < kPromptAttempts;
    last_ns_ = std::max(MonotonicNow(), time_ns);
    return true;
  }

 private:
  int64_t last_ns_ = 0;
  int count_ = 0;
};

}  // namespace isoprof
