// The bounds of the native function around an address, which an errand looks up.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "runtimes/vm_reader.h"

namespace isoprof {

class NativeFunction {
 public:
  explicit NativeFunction(uint64_t address) : address_(address) {}

  // The errand, while it is under way.
  const Errand* LookUp(VmHost& host) {
    if (!parts_ && address_ != 0) parts_ = host.FindFunction(address_);
    return parts_ && !parts_->is_over() ? parts_.get() : nullptr;
  }
  bool is_known() const { return parts_ && parts_->result() && !parts_->result()->empty(); }
  bool Holds(uint64_t address) const {
    return is_known() && std::ranges::any_of(*parts_->result(), [&](const FunctionRange& part) {
             return part.start <= address && address < part.end;
           });
  }

 private:
  uint64_t address_;
  std::shared_ptr<Pending<std::vector<FunctionRange>>> parts_;
};

}  // namespace isoprof
