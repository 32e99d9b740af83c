#include "store/pieces/time_cut.h"

#include <algorithm>

#include "profile/bounds.h"

namespace isoprof {

void TimeCut::OnSample(const Sample& sample) {
  if (!Has(sample.time_ns)) return;
  Sample kept = sample;
  // A wait lies before its sample.
  if (sample.state != ThreadState::kRunning)
    kept.weight = std::min(sample.weight, sample.time_ns - from_ns_);
  TeeSink::OnSample(kept);
}

void TimeCut::OnLoss(const Loss& loss) {
  // A loss has the time of the round that found it, and the range ends with a round.
  if (Has(loss.time_ns) || loss.time_ns == to_ns_) TeeSink::OnLoss(loss);
}

void TimeCut::OnIdleTime(const IdleTime& idle) {
  const int64_t length_ns = BoundTime(idle.end_ns) - BoundTime(idle.begin_ns);
  if (length_ns <= 0) {
    if (Has(idle.begin_ns)) TeeSink::OnIdleTime(idle);
    return;
  }
  IdleTime kept{idle.isolate, std::max(idle.begin_ns, from_ns_), std::min(idle.end_ns, to_ns_),
                BoundTime(idle.idle_ns)};
  if (kept.end_ns <= kept.begin_ns) return;
  if (const int64_t part_ns = kept.end_ns - kept.begin_ns; part_ns < length_ns) {
    // When in its range the isolate was idle is not known, so a part gets its share.
    const double share = static_cast<double>(part_ns) / static_cast<double>(length_ns);
    kept.idle_ns = static_cast<int64_t>(static_cast<double>(kept.idle_ns) * share);
  }
  TeeSink::OnIdleTime(kept);
}

void TimeCut::OnEvent(const Event& event) {
  if (event.kind != EventKind::kSpan || event.duration_ns <= 0) {
    if (Has(event.time_ns)) TeeSink::OnEvent(event);
    return;
  }
  Event kept = event;
  kept.time_ns = std::max(event.time_ns, from_ns_);
  const int64_t end_ns = std::min(BoundEnd(event.time_ns, event.duration_ns), to_ns_);
  if (end_ns <= kept.time_ns) return;
  kept.duration_ns = end_ns - kept.time_ns;
  TeeSink::OnEvent(kept);
}

void TimeCut::OnNote(std::string_view note) {
  if (notes_.IsNew(note)) TeeSink::OnNote(note);
}

}  // namespace isoprof
