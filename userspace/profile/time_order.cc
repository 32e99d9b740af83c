#include "profile/time_order.h"

#include <string>

#include "profile/packed_event.h"

namespace isoprof {
namespace {

// An item is its kind, and then its record.
enum class Kind : char { kSample, kEvent, kLoss };

}  // namespace

TimeOrder::TimeOrder(const ProfileVisitor& visitor, ScratchFactory scratch, Cores cores)
    : visitor_(visitor),
      sorter_([this](std::string_view item) { Visit(item); }, std::move(scratch), cores) {}

FullVisitor TimeOrder::Collector() {
  FullVisitor collector{.horizon = [this](int64_t time_ns) { Release(time_ns); }};
  if (visitor_.sample) {
    collector.records.sample = [this](const Sample& sample) {
      sorter_.Add(sample.time_ns, 0, [&](std::string& item) {
        item += static_cast<char>(Kind::kSample);
        PackValue(item, sample);
      });
    };
  }
  if (visitor_.event) {
    collector.records.event = [this](const Event& event) {
      sorter_.Add(event.time_ns, event.duration_ns, [&](std::string& item) {
        item += static_cast<char>(Kind::kEvent);
        PackEvent(item, event);
      });
    };
  }
  if (visitor_.loss) {
    collector.records.loss = [this](const Loss& loss) {
      sorter_.Add(loss.time_ns, 0, [&](std::string& item) {
        item += static_cast<char>(Kind::kLoss);
        PackValue(item, loss);
      });
    };
  }
  return collector;
}

void TimeOrder::Visit(std::string_view item) {
  switch (UnpackValue<Kind>(item)) {
    case Kind::kSample:
      return visitor_.sample(UnpackValue<Sample>(item));
    case Kind::kEvent:
      return visitor_.event(UnpackEvent(item, arguments_));
    case Kind::kLoss:
      return visitor_.loss(UnpackValue<Loss>(item));
  }
}

}  // namespace isoprof
