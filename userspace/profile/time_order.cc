#include "profile/time_order.h"

#include <cstring>
#include <type_traits>
#include <vector>

namespace isoprof {
namespace {

// An item is its kind, its struct as it lies in memory, and then whatever its views pointed at.
// Items never leave this process, and only the sizes of the stored views are used again.
enum class Kind : char { kSample, kEvent, kLoss };

template <typename T>
void Put(std::string& item, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  item.append(reinterpret_cast<const char*>(&value), sizeof value);
}

std::string_view TakeText(std::string_view& item, size_t size) {
  const std::string_view text = item.substr(0, size);
  item.remove_prefix(size);
  return text;
}

template <typename T>
T Take(std::string_view& item) {
  T value;
  std::memcpy(&value, TakeText(item, sizeof value).data(), sizeof value);
  return value;
}

void PutEvent(std::string& item, const Event& event) {
  Put(item, event);
  item += event.text;
  for (const Argument& argument : event.arguments) {
    Put(item, argument);
    if (const auto* text = std::get_if<std::string_view>(&argument.value)) item += *text;
  }
}

Event TakeEvent(std::string_view item, std::vector<Argument>& arguments) {
  auto event = Take<Event>(item);
  event.text = TakeText(item, event.text.size());
  arguments.clear();
  while (!item.empty()) {
    Argument& argument = arguments.emplace_back(Take<Argument>(item));
    if (auto* text = std::get_if<std::string_view>(&argument.value)) {
      *text = TakeText(item, text->size());
    }
  }
  event.arguments = arguments;
  return event;
}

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
      Put(item_, Kind::kSample);
      Put(item_, sample);
      Add(sample.time_ns, 0);
    };
  }
  if (visitor_.event) {
    collector.event = [this](const Event& event) {
      Put(item_, Kind::kEvent);
      PutEvent(item_, event);
      Add(event.time_ns, event.duration_ns);
    };
  }
  if (visitor_.loss) {
    collector.loss = [this](const Loss& loss) {
      Put(item_, Kind::kLoss);
      Put(item_, loss);
      Add(loss.time_ns, 0);
    };
  }
  return collector;
}

Status TimeOrder::Deliver(const std::function<void(double)>& progress) {
  std::vector<Argument> arguments;
  uint64_t done = 0;
  ISOPROF_TRY(sorter_.Drain([&](std::string_view item) {
    switch (Take<Kind>(item)) {
      case Kind::kSample:
        visitor_.sample(Take<Sample>(item));
        break;
      case Kind::kEvent:
        visitor_.event(TakeEvent(item, arguments));
        break;
      case Kind::kLoss:
        visitor_.loss(Take<Loss>(item));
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
