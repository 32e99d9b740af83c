#include "profile/packed_event.h"

namespace isoprof {

// Each struct is followed by what its view pointed at. Only the view's size is used again.
void PackEvent(std::string& bytes, const Event& event) {
  PackValue(bytes, event);
  if (!event.text.empty()) bytes += event.text;
  for (const Argument& argument : event.arguments) {
    PackValue(bytes, argument);
    if (const auto* text = std::get_if<std::string_view>(&argument.value)) bytes += *text;
  }
}

Event UnpackEvent(std::string_view bytes, std::vector<Argument>& arguments) {
  const auto take_text = [&](std::string_view& text) {
    text = bytes.substr(0, text.size());
    bytes.remove_prefix(text.size());
  };
  auto event = UnpackValue<Event>(bytes);
  take_text(event.text);
  arguments.clear();
  while (!bytes.empty()) {
    Argument& argument = arguments.emplace_back(UnpackValue<Argument>(bytes));
    if (auto* text = std::get_if<std::string_view>(&argument.value)) take_text(*text);
  }
  event.arguments = arguments;
  return event;
}

}  // namespace isoprof
