// Names addresses on a thread of its own, since reading debug information can take seconds and
// the rings must be drained meanwhile. The recorder's thread makes every call.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "recorder/loaded_module.h"
#include "recorder/tables.h"

namespace isoprof {

class Symbolizer {
 public:
  using KernelNamer = std::function<std::string(uint64_t address)>;

  explicit Symbolizer(Tables& tables, KernelNamer kernel_namer = {});
  ~Symbolizer();

  // Starts the thread, with the rights that the caller has now. The first delivery does so too.
  void Start();

  // Defines a location now, and again from Deliver() when its name is known.
  LocationId AddNative(std::shared_ptr<LoadedModule> module, uint64_t address);
  // Names it at once, since that is quick and may take a capability that the worker lacks.
  LocationId AddKernel(uint64_t address);

  // Now and then, hands over the new addresses and delivers the names that are ready.
  void Deliver(int64_t now_ns);
  void DeliverAll();
  // Running counts. Names are delivered in the order in which they were asked for.
  uint64_t asked() const { return delivered_ + outstanding_ + new_jobs_.size(); }
  uint64_t delivered() const { return delivered_; }

 private:
  struct Job {
    LocationId location = 0;
    std::shared_ptr<LoadedModule> module;
    uint64_t address = 0;
    AddressName name;
  };

  void Exchange();
  void Work();
  void Define(const Job& job);

  Tables& tables_;
  std::vector<Job> new_jobs_;
  size_t outstanding_ = 0;
  uint64_t delivered_ = 0;
  KernelNamer kernel_namer_;
  int64_t handed_over_ns_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> queued_;
  std::vector<Job> done_;
  bool stopping_ = false;
  std::thread worker_;
};

}  // namespace isoprof
