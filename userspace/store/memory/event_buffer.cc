#include "store/memory/event_buffer.h"

namespace isoprof {

size_t EventBuffer::Kept::Bytes() const {
  return sizeof *this +
         (owned ? sizeof *owned + owned->text.size() + owned->arguments.size() * sizeof(Argument)
                : 0);
}

void EventBuffer::OnEvent(const Event& event) {
  if (max_bytes_ == 0) return;
  Kept kept{event};
  if (!event.text.empty() || !event.arguments.empty()) {
    auto owned = std::make_shared<Owned>();
    owned->text = event.text;
    owned->arguments.assign(event.arguments.begin(), event.arguments.end());
    for (const Argument& argument : event.arguments) {
      if (const auto* text = std::get_if<std::string_view>(&argument.value)) owned->text += *text;
    }
    // The text is whole now, so it will not move again.
    std::string_view rest = owned->text;
    const auto take = [&](std::string_view& view) {
      view = rest.substr(0, view.size());
      rest.remove_prefix(view.size());
    };
    take(kept.event.text);
    for (Argument& argument : owned->arguments) {
      if (auto* text = std::get_if<std::string_view>(&argument.value)) take(*text);
    }
    kept.event.arguments = owned->arguments;
    kept.owned = std::move(owned);
  }
  bytes_ += kept.Bytes();
  events_.push_back(std::move(kept));
  for (; bytes_ > max_bytes_; ++evicted_) {
    bytes_ -= events_.front().Bytes();
    events_.pop_front();
  }
}

}  // namespace isoprof
