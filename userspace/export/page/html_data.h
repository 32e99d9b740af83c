// The samples and the tables that web/data.js reads. Only what a record uses is in them, so a
// filtered page holds no name of what was left out.
//
// The numbers are columns, in three runs of rows:
// - Each sample or loss, in the order of time: its context, its stack, the change in its time in
//   nanoseconds, and its weight. A comparison has no times.
// - Each stack: its leaf node with all frames, and with the program's own.
// - Each node of the call tree, depth first from the root: how many rows it stands above a child of
//   the node before, and its function.
//
// The tables are JSON, of the type Tables in web/data.js.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/flat_map.h"
#include "base/result.h"
#include "export/page/page_columns.h"
#include "export/page/page_owners.h"
#include "export/page/page_timeline.h"
#include "export/page/page_wakers.h"
#include "export/shared/frame_tree.h"
#include "profile/profile.h"
#include "profile/summary.h"
#include "report/comparison.h"

namespace isoprof {

class PageData {
 public:
  // The arguments must outlive this.
  explicit PageData(const Profile& profile);
  PageData(const Profile& before, const Profile& after, const Comparison& comparison);

  // Call each once, in this order, and write the timeline's parts before the tables.
  Status WriteNumbers(ByteSink& sink);
  PageTimeline& timeline() { return timeline_; }
  Status WriteTables(ByteSink& sink) const;

 private:
  PageData(std::vector<const Profile*> runs, const Comparison* comparison);

  Status WriteRun(size_t run, ColumnWriter& columns);
  void WriteTree(ColumnWriter& columns) const;
  uint32_t AddFunction(size_t run, const ProfileTables& tables, FunctionId id);
  void AddContext(size_t run, const Sample& sample, bool lost, uint32_t waker);
  void AddLines(const std::vector<uint32_t>& functions, const ProfileTables& tables);

  std::vector<const Profile*> runs_;
  const Comparison* comparison_;
  // A second way to show the stacks, and a copy of the tables with those stacks added.
  std::optional<StackShape> own_shape_;
  ProfileTables own_tables_;
  PageOwners owners_;
  PageWakers wakers_;
  PageTimeline timeline_;
  FrameTree tree_;  // of all runs; its labels index `functions_`
  std::vector<CodeName> functions_;
  std::vector<std::vector<uint32_t>> lines_;  // by those; the lines that it has addresses on
  std::vector<std::pair<uint32_t, uint32_t>> stacks_;
  FlatMap<uint32_t> stack_numbers_;  // from 1
  std::string contexts_;             // JSON objects
  uint32_t context_count_ = 0;
  int64_t last_time_ns_ = 0;
};

}  // namespace isoprof
