#include "model/tables.h"

#include <algorithm>

namespace isoprof {

StringId Tables::String(std::string_view text) {
  if (text.empty()) return 0;
  if (const auto known = strings_.find(text); known != strings_.end()) return known->second;
  const StringId id = NextId(last_string_);
  strings_.emplace(text, id);
  sink_.OnString(id, text);
  return id;
}

LocationId Tables::AddLocation(Location location) {
  location.id = NextId(last_location_);
  sink_.OnLocation(location);
  return location.id;
}

LocationId Tables::NamedLocation(FrameKind kind, std::string_view name, bool has_symbol) {
  const Frame frame{.function = String(name)};
  LocationId& id = named_locations_[uint64_t{frame.function} << 8 | static_cast<uint8_t>(kind)];
  if (id == 0) id = AddLocation({.kind = kind, .frames = {&frame, 1}, .has_symbol = has_symbol});
  return id;
}

bool Tables::Renew(CachedId& cached) {
  if (IsCurrent(cached)) return false;
  cached = {NextId(last_other_), generation_};
  return true;
}

void Tables::Tally(std::string_view name, uint64_t increment) {
  auto total = tallies_.find(name);
  if (total == tallies_.end()) total = tallies_.emplace(name, Total()).first;
  total->second.value += increment;
}

void Tables::SendTallies() {
  for (auto& [name, total] : tallies_) {
    if (total.sent != total.value) sink_.OnTally(name, total.sent = total.value);
  }
}

void Tables::Note(const std::string& text) {
  if (notes_.insert(text).second) sink_.OnNote(text);
}

void Tables::LastingNote(const std::string& text) {
  if (std::find(lasting_notes_.begin(), lasting_notes_.end(), text) == lasting_notes_.end())
    lasting_notes_.push_back(text);
  Note(text);
}

void Tables::Forget() {
  strings_.clear();
  stacks_.Clear();
  named_locations_.Clear();
  notes_.clear();
  ++generation_;
  sink_.OnForget();
  for (const std::string& note : lasting_notes_) Note(note);
}

}  // namespace isoprof
