#include "profile/stack_view.h"

#include <algorithm>
#include <utility>

#include "profile/libraries.h"

namespace isoprof {

StackView::StackView(ProfileTables& tables, StackShape shape, std::vector<bool> hidden)
    : tables_(tables), shape_(shape), hidden_(std::move(hidden)), shaped_(tables.stacks.size()) {
  std::vector<LocationId> locations(tables.locations.size());
  for (LocationId id = 1; id < locations.size(); ++id) {
    std::vector<ProfileFrame> frames = tables.locations[id].frames;
    std::erase_if(frames, [&](const ProfileFrame& frame) { return !Keeps(frame.function); });
    locations[id] = WithFrames(id, std::move(frames));
  }
  for (StackId id = 1; id < shaped_.size(); ++id) {
    const Stack stack = tables.stacks[id];
    const StackId caller = shaped_[stack.caller];
    const LocationId location = locations[stack.location];
    const bool is_same = caller == stack.caller && location == stack.location;
    shaped_[id] = is_same ? id : location == 0 ? caller : Extend(caller, location);
  }
}

StackId StackView::Of(const Sample& sample) {
  StackId stack = shaped_[sample.stack];
  if (shape_.spares_native_stacks && (stack == 0 || IsMarker(stack))) return sample.stack;
  const bool stands_for_runtime = shape_.frames.script && !shape_.frames.native;
  if (stands_for_runtime && sample.vm_tag != 0) {
    const std::string_view tag = tables_.strings[sample.vm_tag];
    const std::string_view marker = tag == kGcTag        ? kGcFrame
                                    : tag == kCompileTag ? kCompileFrame
                                                         : "";
    // A recording that was exported with such a view has these leaves already.
    if (!marker.empty())
      return NameOfFunction(tables_, LeafFunction(tables_, stack)).function == marker
                 ? stack
                 : Extend(stack, Marker(marker));
  }
  if (stack == 0 || IsMarker(stack)) {
    if (stack == sample.stack) return stack;
    return Extend(stack, Marker(stands_for_runtime ? kNativeFrame : kHiddenFrame));
  }
  if (!shape_.leads_with_waiter || sample.state != ThreadState::kBlocked) return stack;
  if (const StackId* known = trimmed_.Find(stack)) return *known;
  const StackId own = WithoutLibraryLeaves(stack);
  return trimmed_[stack] = own != 0 ? own : stack;
}

bool StackView::Keeps(FunctionId function) const {
  const FrameKind kind = tables_.functions[function].kind;
  if (kind == FrameKind::kMarker) return true;
  if (!hidden_.empty() && hidden_[function]) return false;
  if (IsScript(kind)) return shape_.frames.script;
  return kind == FrameKind::kKernel ? shape_.frames.kernel : shape_.frames.native;
}

LocationId StackView::WithFrames(LocationId location, std::vector<ProfileFrame> frames) {
  if (frames.empty()) return 0;
  if (frames.size() == tables_.locations[location].frames.size()) return location;
  ProfileLocation shorter = tables_.locations[location];
  shorter.frames = std::move(frames);
  tables_.locations.push_back(std::move(shorter));
  return static_cast<LocationId>(tables_.locations.size() - 1);
}

StackId StackView::WithoutLibraryLeaves(StackId stack) {
  const auto is_library = [&](const ProfileFrame& frame) {
    return IsStandardLibrary(NameOfFunction(tables_, frame.function));
  };
  for (; stack != 0 && !IsMarker(stack); stack = tables_.stacks[stack].caller) {
    const Stack leaf = tables_.stacks[stack];
    const std::vector<ProfileFrame>& frames = tables_.locations[leaf.location].frames;
    const auto own = std::ranges::find_if_not(frames, is_library);
    if (own == frames.begin()) return stack;
    if (own != frames.end())
      return Extend(leaf.caller, WithFrames(leaf.location, {own, frames.end()}));
  }
  return 0;
}

StackId StackView::Extend(StackId caller, LocationId location) {
  StackId& id = added_[uint64_t{caller} << 32 | location];
  if (id == 0) {
    id = static_cast<StackId>(tables_.stacks.size());
    tables_.stacks.push_back({id, caller, location});
  }
  return id;
}

LocationId StackView::Marker(std::string_view name) {
  LocationId& location = markers_[name];
  if (location != 0) return location;
  const auto text =
      static_cast<StringId>(std::ranges::find(tables_.strings, name) - tables_.strings.begin());
  if (text == tables_.strings.size()) tables_.strings.emplace_back(name);
  const auto is_it = [&](const ProfileFunction& function) {
    return function.name == text && function.kind == FrameKind::kMarker;
  };
  const auto function = static_cast<FunctionId>(std::ranges::find_if(tables_.functions, is_it) -
                                                tables_.functions.begin());
  if (function == tables_.functions.size())
    tables_.functions.push_back({.name = text, .kind = FrameKind::kMarker, .label = text});
  tables_.locations.push_back({.frames = {{function}}, .has_symbol = true});
  return location = static_cast<LocationId>(tables_.locations.size() - 1);
}

bool StackView::IsMarker(StackId stack) const {
  return tables_.functions[LeafFunction(tables_, stack)].kind == FrameKind::kMarker;
}

std::optional<StackShape> OwnCodeShape(const Profile& profile, bool scripts_may_lead) {
  if (profile.filter().frames) return std::nullopt;
  const bool is_wall = profile.info().mode == Mode::kWall;
  if (scripts_may_lead && profile.totals().script_ns > profile.totals().native_ns)
    return StackShape{kScriptFrames, is_wall};
  if (is_wall) return StackShape{{.kernel = false}, true};
  return std::nullopt;
}

}  // namespace isoprof
