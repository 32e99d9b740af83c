// Gives the threads that are sampled their Java names. No capture waits for that, since a thread
// can be named after its samples. The draining thread makes every call.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtimes/hotspot/thread_names.h"
#include "runtimes/vm_reader.h"

namespace isoprof::hotspot {

class Threads {
 public:
  Threads(VmHost& host, std::shared_ptr<const ByteSource> memory,
          std::shared_ptr<const Layout> layout)
      : host_(host),
        memory_(std::move(memory)),
        names_(std::make_shared<ThreadNames>(std::move(layout))) {}

  void OnSample(uint32_t tid, int64_t time_ns);
  void OnExit(uint32_t tid) { due_.erase(tid); }
  // Takes in the names that have been read, and asks for more. Returns the errand, or null.
  const Errand* Tend();

 private:
  struct Due {
    int64_t time_ns = 0;
    int64_t interval_ns = 0;
  };
  struct Thread {
    uint32_t tid = 0;
    uint32_t local_tid = 0;
    std::string name;
  };

  VmHost& host_;
  const std::shared_ptr<const ByteSource> memory_;
  const std::shared_ptr<ThreadNames> names_;  // the errands' alone
  std::unordered_map<uint32_t, Due> due_;
  std::vector<Thread> next_;
  std::shared_ptr<Pending<std::vector<Thread>>> reading_;
};

}  // namespace isoprof::hotspot
