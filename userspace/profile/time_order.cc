#include "profile/time_order.h"

#include <vector>

#include "profile/packed_event.h"

namespace isoprof {
namespace {

// An item is its kind, and then its record.
enum class Kind : char { kSample, kEvent, kLoss };

}  // namespace

void TimeOrder::Add(int64_t time_ns, int64_t duration_ns) {
  sorter_.Add(time_ns, duration_ns, item_);
  item_.clear();
  ++count_;
}

ProfileVisitor TimeOrder::Collector() {
  ProfileVisitor collector;
  if (visitor_.sample) {
    collector.sample = [this](const Sample& sample) {
      PackValue(item_, Kind::kSample);
      PackValue(item_, sample);
      Add(sample.time_ns, 0);
    };
  }
  if (visitor_.event) {
    collector.event = [this](const Event& event) {
      PackValue(item_, Kind::kEvent);
      PackEvent(item_, event);
      Add(event.time_ns, event.duration_ns);
    };
  }
  if (visitor_.loss) {
    collector.loss = [this](const Loss& loss) {
      PackValue(item_, Kind::kLoss);
      PackValue(item_, loss);
      Add(loss.time_ns, 0);
    };
  }
  return collector;
}

Status TimeOrder::Deliver(const std::function<void(double)>& progress) {
  std::vector<Argument> arguments;
  uint64_t done = 0;
  ISOPROF_TRY(sorter_.Drain([&](std::string_view item) {
    switch (UnpackValue<Kind>(item)) {
      case Kind::kSample:
        visitor_.sample(UnpackValue<Sample>(item));
        break;
      case Kind::kEvent:
        visitor_.event(UnpackEvent(item, arguments));
        break;
      case Kind::kLoss:
        visitor_.loss(UnpackValue<Loss>(item));
        break;
    }
    if (++done % 65536 == 0 && progress) {
      progress(static_cast<double>(done) / static_cast<double>(count_));
    }
  }));
  if (progress) progress(1);
  return {};
}

}  // namespace isoprof
