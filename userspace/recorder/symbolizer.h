// Names addresses on a thread of its own, since reading debug information can take seconds and
// the rings must be drained meanwhile. The recorder's thread makes every call.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "recorder/loaded_module.h"
#include "recorder/tables.h"
#include "symbols/kernel_symbols.h"

namespace isoprof {

class Symbolizer {
 public:
  explicit Symbolizer(Tables& tables);
  ~Symbolizer();

  // Each defines a location now, and again from Deliver() when its name is known.
  LocationId AddNative(std::shared_ptr<LoadedModule> module, uint64_t address);
  LocationId AddKernel(uint64_t address);

  // Hands over the new addresses and delivers the names that are ready.
  void Deliver();
  void DeliverAll();
  // Running counts. Names are delivered in the order in which they were asked for.
  uint64_t asked() const { return delivered_ + outstanding_ + new_jobs_.size(); }
  uint64_t delivered() const { return delivered_; }

 private:
  struct Job {
    LocationId location = 0;
    std::shared_ptr<LoadedModule> module;  // null for the kernel
    uint64_t address = 0;
    AddressName name;
  };

  void Work();
  AddressName NameInKernel(uint64_t address);
  void Define(const Job& job);

  Tables& tables_;
  std::vector<Job> new_jobs_;
  size_t outstanding_ = 0;
  uint64_t delivered_ = 0;
  std::optional<KernelSymbols> kernel_symbols_;  // the worker's

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> queued_;
  std::vector<Job> done_;
  bool stopping_ = false;
  std::thread worker_;
};

}  // namespace isoprof
