// Gives threads the names that Python's `threading` has for them. No capture waits for a name. The
// draining thread makes every call.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtimes/cpython/layout.h"

namespace isoprof::cpython {

class ThreadNames {
 public:
  explicit ThreadNames(VmHost& host) : host_(host) {}

  // `oldest` is the frame of Thread._bootstrap, which lasts as long as its thread.
  void OnSample(uint32_t tid, int64_t time_ns, uint64_t oldest);
  void OnExit(uint32_t tid);
  // Returns whether names are still being read.
  bool Tend(const Layout& layout, const std::shared_ptr<const ByteSource>& memory);

 private:
  struct Question {
    uint32_t tid, local_tid;
    uint64_t frame;
  };

  VmHost& host_;
  std::map<uint32_t, int64_t> asked_ns_;
  std::vector<Question> next_;
  std::shared_ptr<Pending<std::map<uint32_t, std::string>>> names_;
};

}  // namespace isoprof::cpython
