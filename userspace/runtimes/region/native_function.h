// The bounds of the native function around an address, which an errand looks up.
#pragma once

#include <cstdint>
#include <memory>

#include "runtimes/vm_reader.h"

namespace isoprof {

class NativeFunction {
 public:
  explicit NativeFunction(uint64_t address) : address_(address) {}

  // The errand, while it is under way.
  const Errand* LookUp(VmHost& host) {
    if (!range_ && address_ != 0) range_ = host.FindFunction(address_);
    return range_ && !range_->is_over() ? range_.get() : nullptr;
  }
  bool is_known() const {
    return range_ && range_->result() && range_->result()->start < range_->result()->end;
  }
  bool Holds(uint64_t address) const {
    return is_known() && range_->result()->start <= address && address < range_->result()->end;
  }

 private:
  uint64_t address_;
  std::shared_ptr<Pending<FunctionRange>> range_;
};

}  // namespace isoprof
