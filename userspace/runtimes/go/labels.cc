#include "runtimes/go/labels.h"

#include <utility>

namespace isoprof::go {

const Errand* Labels::Awaits(const Tick& tick) {
  constexpr size_t kMostTexts = 10'000;
  if (reading_ && !reading_->is_over()) return reading_.get();
  if (const auto done = std::exchange(reading_, nullptr))
    texts_[asked_] = done->result() ? *done->result() : "";
  for (const Tick::Text& text : tick.labels) {
    const Key key(text.address, text.size);
    if (text.copy.size() == text.size || text.address - constants_.address >= constants_.size ||
        texts_.contains(key) || texts_.size() == kMostTexts)
      continue;
    if (!memory_) memory_.emplace(host_);
    if (const Errand* opening = memory_->Awaits()) return opening;
    if (!memory_->source()) break;
    asked_ = key;
    reading_ = host_.files().Post([source = memory_->source(), key](const TargetFiles::View&) {
      return ReadPart(*source, key.first, key.second);
    });
    return reading_.get();
  }
  return nullptr;
}

std::string Labels::TagOf(const Tick& tick) const {
  constexpr char kUnknown[] = "[unknown]";
  if (tick.label_count > kMostLabels || tick.labels.size() != 2 * tick.label_count) return kUnknown;
  const auto text_of = [&](const Tick::Text& text) -> std::string_view {
    if (text.copy.size() == text.size) return text.copy;
    const auto late = texts_.find({text.address, text.size});
    return late != texts_.end() && late->second.size() == text.size ? std::string_view(late->second)
                                                                    : kUnknown;
  };
  std::multimap<std::string_view, std::string_view> sorted;
  for (size_t i = 0; i < tick.labels.size(); i += 2)
    sorted.emplace(text_of(tick.labels[i]), text_of(tick.labels[i + 1]));
  std::string tag;
  for (const auto& [key, value] : sorted)
    tag.append(tag.empty() ? "" : ",").append(key).append("=").append(value);
  return tag;
}

}  // namespace isoprof::go
