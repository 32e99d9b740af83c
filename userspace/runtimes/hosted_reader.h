// The base of the readers that number a runtime's isolates themselves.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "runtimes/runtime.h"

namespace isoprof {

struct RuntimeIsolate {
  uint64_t key = 0;  // tells it from the process's others
  std::string name;
};

class HostedReader : public VmReader {
 public:
  // The host asks the system on first use, and at the end the process has gone.
  explicit HostedReader(VmHost& host) : host_(host) {
    host.local_pid();
    host.clock_offset_ns();
  }

 protected:
  VmHost& host() const { return host_; }
  void Note(const std::string& text) { host_.tables().Note(text); }

  IsolateId IdOf(const RuntimeIsolate& isolate) {
    Tables& tables = host_.tables();
    CachedId& id = isolate_ids_.In(tables)[isolate.key];
    if (tables.Renew(id))
      tables.sink().OnIsolate({id.id, host_.pid(), tables.String(isolate.name), isolate.key});
    return id.id;
  }

 private:
  VmHost& host_;
  PerGeneration<std::map<uint64_t, CachedId>> isolate_ids_;
};

}  // namespace isoprof
