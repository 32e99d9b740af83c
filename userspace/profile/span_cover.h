// Says which samples lie inside spans. A span holds the samples of its thread. Async work may move
// between threads, so it holds those of its isolate, or without one, those of the thread that began
// it. Such a thread or isolate is the span's strand.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "profile/profile.h"
#include "profile/span_list.h"

namespace isoprof {

using Strand = uint32_t;

class Strands {
 public:
  explicit Strands(const ProfileTables& tables);

  size_t size() const { return of_thread_.size() + isolates_; }
  Strand Of(const Span& span) const { return Both(span)[span.is_async && span.isolate != 0]; }
  // The strands of a record's thread and of its isolate.
  template <typename Record>
  std::array<Strand, 2> Both(const Record& record) const {
    return {of_thread_[record.thread], static_cast<Strand>(of_thread_.size() + record.isolate)};
  }

 private:
  std::vector<Strand> of_thread_;  // a thread that has had several names is one strand
  size_t isolates_;
};

// The time that any of a set of spans covers.
class SpanCover {
 public:
  explicit SpanCover(std::shared_ptr<const Strands> strands) : strands_(std::move(strands)) {}

  // Spans must come in the order in which they begin.
  void Add(const Span& span);

  // Whether all of the event lies inside.
  bool Holds(const Event& event) const;
  // Visits a tick if it lies inside, and of a longer sample each piece that does.
  void VisitInside(const Sample& sample, bool is_tick,
                   const std::function<void(const Sample&)>& visit) const;

 private:
  struct Interval {
    int64_t begin_ns = 0;
    int64_t end_ns = 0;
  };

  // Those of the strand that end at this time or later.
  std::span<const Interval> From(Strand strand, int64_t time_ns) const;

  std::shared_ptr<const Strands> strands_;
  std::unordered_map<Strand, std::vector<Interval>> intervals_;  // apart, and in order
};

}  // namespace isoprof
