// Compares two profiles of the same work: what got slower and faster, and which of those changes
// stand out from noise. docs/comparing.md gives the method. A result owns its text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "profile/diff/noise.h"
#include "profile/profile.h"
#include "profile/summary.h"

namespace isoprof {

struct DiffOptions {
  GroupBy by = GroupBy::kIsolate;  // of ProfileDiff::groups; functions are always compared
  double drift = kDefaultDrift;
};

struct DiffRow {
  std::string name;
  std::string place;  // of a function: its module or script, without folders or version
  FrameKind kind = FrameKind::kMarker;
  Cost before;
  Cost after;
  Judgement judgement;  // of the own time
};

struct ProfileDiff {
  DiffRow whole;  // with the lost samples
  // In both lists the slower rows come first, then the faster, then the rest; each by excess.
  std::vector<DiffRow> functions;
  std::vector<DiffRow> groups;  // empty if `by` is kFunction
  // By FunctionId of that profile, an index into `functions`; kNoDiffRow for a function that is in
  // no sample. Entry 0 stands for samples without a stack.
  std::vector<uint32_t> row_of_before;
  std::vector<uint32_t> row_of_after;
  RunNoise noise;
  // As a share of BEFORE's time: the whole run's change if that is beyond noise, and else the sum
  // of the excesses of the functions that are, unless the others make up for it. Negative if
  // faster.
  double confirmed_change = 0;
  std::vector<std::string> warnings;
};

constexpr uint32_t kNoDiffRow = ~uint32_t{0};

// Fails if the modes differ, if either has no samples, or for GroupBy::kLine.
Result<ProfileDiff> CompareProfiles(const Profile& before, const Profile& after,
                                    const DiffOptions& options = {});

// In a few words.
std::string DescribeResult(const ProfileDiff& diff);

}  // namespace isoprof
