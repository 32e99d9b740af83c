// perf's side-band records from all CPUs, put in order of time: mappings, forks, execs and names.
#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "model/backend.h"

namespace isoprof {

class SideBand {
 public:
  // A whole record, from its header to its trailing time.
  void Add(std::string record);
  // Sends the changes up to the kernel's `time_ns`. Those of other processes are dropped unparsed.
  void Send(uint64_t time_ns, CaptureSink& sink);

 private:
  struct Record {
    uint64_t time_ns;
    std::string bytes;
  };

  std::deque<Record> records_;
  bool sorted_ = true;
};

}  // namespace isoprof
