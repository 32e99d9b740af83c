#include "report/report.h"

#include "profile/callers.h"
#include "profile/wakers.h"

namespace isoprof {

Status CheckRequest(const RunInfo& info, const ReportRequest& request) {
  if (request.by == GroupBy::kWaker && info.mode != Mode::kWall) {
    return Error{"--by waker shows who ended waits, and this is a recording of " +
                 MeasureName(info) + "; record with --mode wall"};
  }
  if ((request.slowest || request.stalls) && !info.measure.is_time()) {
    return Error{"--slowest and --stalls explain time, and this is a recording of " +
                 MeasureName(info) + "; use --by span, or record without --event"};
  }
  return {};
}

Result<std::vector<TreeRow>> TreeOfRequest(const Profile& profile, const ReportRequest& request,
                                           Recursion recursion) {
  if (request.by != GroupBy::kWaker)
    return (request.callers ? SummarizeCallers : SummarizeCalls)(profile, recursion);
  ISOPROF_ASSIGN(const CallTree tree, BuildTreeOfWakers(profile, recursion));
  return RowsOfTree(profile.tables(),
                    request.callers ? InvertCallTree(tree, kMostCallerRows) : tree);
}

}  // namespace isoprof
