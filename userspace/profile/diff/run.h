// All that a comparison needs of one recording. It owns its text and is small, so that a thousand
// can be compared with no file open.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "profile/call_tree.h"
#include "profile/profile.h"
#include "profile/spans/span_summary.h"
#include "profile/summary.h"

namespace isoprof {

constexpr size_t kMostComparedSpans = 1000;

struct RunFunction {
  std::string name;
  std::string signature;
  std::string module;
  std::string build;  // of the module: its build id, or else its path
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  FrameKind kind = FrameKind::kMarker;
};

struct MeasuredRun {
  std::string path;
  RunInfo info;
  ProfileTotals totals;
  bool is_cut = false;  // a part of the run is missing, and nothing says how long it was
  // The time of the lost samples, if they would have passed the filter, and the sampled time.
  int64_t whole_weight = 0;
  int64_t unsampled_ns = 0;  // CPU time that the system counted, and that no sample stands for
  double step_ns = 0;        // how much one sample more or less moves a time
  std::vector<RunFunction> functions;  // by FunctionId
  CallTree tree;
  std::map<std::string, int64_t> groups;  // empty for GroupBy::kFunction
  int usual_pace = 0;                     // see pace.h; 0 if unknown
  CallTree steady_tree;
  std::map<std::string, int64_t> steady_groups;
  std::vector<SpanRow> spans;  // those with the largest totals; only by span or isolate
  bool has_all_spans = true;
};

Result<MeasuredRun> MeasureRun(const Profile& profile, std::string path, GroupBy by);

}  // namespace isoprof
