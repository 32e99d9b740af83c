// The notes that were heard most recently, each once, in a bounded number of bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "model/record_sink.h"

namespace isoprof {

class NoteBuffer {
 public:
  // A recorder repeats a note for as long as it applies, which keeps that note here.
  void Add(std::string_view note);
  // In the order in which they were first heard.
  void SendTo(RecordSink& sink) const;
  uint64_t evicted() const { return evicted_; }

 private:
  struct Heard {
    uint64_t first = 0;
    uint64_t last = 0;
  };

  std::map<std::string, Heard, std::less<>> notes_;
  std::map<uint64_t, std::string> by_last_;
  uint64_t count_ = 0;
  size_t bytes_ = 0;
  uint64_t evicted_ = 0;
};

}  // namespace isoprof
