// Shows stacks with some of their frames left out. A frame's time goes to the nearest caller that
// is kept, so no total changes. The shorter stacks are added to the tables like any others.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "base/flat_map.h"
#include "profile/profile.h"

namespace isoprof {

// The markers that stand for frames that are left out.
constexpr std::string_view kGcFrame = "[GC]";
constexpr std::string_view kCompileFrame = "[Compile]";
constexpr std::string_view kNativeFrame = "[native]";
constexpr std::string_view kHiddenFrame = "[hidden]";

class StackView {
 public:
  // `tables` must outlive the view. `hidden` is by function, and may be empty.
  StackView(ProfileTables& tables, StackShape shape, std::vector<bool> hidden = {});

  // The sample's stack must be older than the view. The first call for a stack may add to the
  // tables.
  StackId Of(const Sample& sample);

 private:
  bool Keeps(FunctionId function) const;
  // The two return 0 if no frame is left.
  LocationId WithFrames(LocationId location, std::vector<ProfileFrame> frames);
  StackId WithoutLibraryLeaves(StackId stack);
  StackId Extend(StackId caller, LocationId location);
  LocationId Marker(std::string_view name);
  bool IsMarker(StackId stack) const;

  ProfileTables& tables_;
  const StackShape shape_;
  const std::vector<bool> hidden_;
  std::vector<StackId> shaped_;  // by the stacks that there were
  FlatMap<StackId> added_;       // by caller and location
  FlatMap<StackId> trimmed_;
  std::map<std::string_view, LocationId> markers_;
};

// The shape that shows a program's own code first, if that is not the whole of each stack: script
// frames where they hold most of the time, and in wall mode the function that waited.
std::optional<StackShape> OwnCodeShape(const Profile& profile, bool scripts_may_lead = true);

}  // namespace isoprof
