// Passes on only what happened in a range of time, and cuts what reaches into that range. It keeps
// nothing but hashes of notes, so definitions pass whether they are used or not.
#pragma once

#include <cstdint>

#include "model/tee_sink.h"
#include "store/memory/seen_texts.h"

namespace isoprof {

class TimeCut final : public TeeSink {
 public:
  // The end is excluded.
  TimeCut(int64_t from_ns, int64_t to_ns, RecordSink& sink) : from_ns_(from_ns), to_ns_(to_ns) {
    Add(sink);
  }

  void OnSample(const Sample& sample) override;
  void OnLoss(const Loss& loss) override;
  void OnIdleTime(const IdleTime& idle) override;
  void OnEvent(const Event& event) override;
  void OnNote(std::string_view note) override;

 private:
  bool Has(int64_t time_ns) const { return from_ns_ <= time_ns && time_ns < to_ns_; }

  const int64_t from_ns_;
  const int64_t to_ns_;
  SeenTexts notes_;
};

}  // namespace isoprof
