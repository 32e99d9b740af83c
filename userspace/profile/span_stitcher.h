// Makes whole the spans that were cut where one file of a long run ends and the next begins. The
// first part of such a span is unfinished, and the next part is among the earliest of its file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/record_sink.h"

namespace isoprof {

class SpanStitcher {
 public:
  // `out` must outlive this.
  explicit SpanStitcher(RecordSink& out) : out_(out) {}

  // Passes the span on, or keeps it until Finish if it may be a part.
  void Add(const Event& span);
  void EndFile();
  void Finish();

 private:
  struct Part {
    int64_t begin_ns = 0;
    int64_t end_ns = 0;
    size_t file = 0;
    bool is_earliest = false;
    std::string packed;
  };

  void Send(const Part& part);

  RecordSink& out_;
  size_t file_ = 0;
  std::vector<Part> earliest_;  // of this file so far; they begin together
  std::vector<Part> parts_;
  std::vector<Argument> arguments_;
};

}  // namespace isoprof
