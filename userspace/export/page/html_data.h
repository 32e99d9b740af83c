// The samples and the tables that web/data.js reads. Only what a record uses is in them, so a
// filtered page holds no name of what was left out.
//
// The numbers are varints. Each sample or loss has four: its context, its stack, and the changes in
// its time and its weight (nanoseconds, zigzag). Those of one recording are in the order of time.
// Then each stack has two: its leaf node with all frames, and with the program's own. Then each
// node but the root, node 0, has two: how far back its parent is, and its function.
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
#include "export/page/page_owners.h"
#include "export/page/page_timeline.h"
#include "export/shared/buffered_output.h"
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

  // Call each once, in this order.
  Status WriteNumbers(ByteSink& sink);
  const PageTimeline& timeline() const { return timeline_; }
  Status WriteTables(ByteSink& sink) const;

 private:
  Status WriteRun(size_t run, BufferedOutput& out);
  uint32_t AddFunction(size_t run, const ProfileTables& tables, FunctionId id);
  uint32_t AddContext(size_t run, const Sample& sample, bool lost);
  void AddLines(const std::vector<uint32_t>& functions, const ProfileTables& tables);

  std::vector<const Profile*> runs_;
  const Comparison* comparison_ = nullptr;
  // A second way to show the stacks, and a copy of the tables with those stacks added.
  std::optional<StackShape> own_shape_;
  ProfileTables own_tables_;
  PageOwners owners_;
  PageTimeline timeline_;
  FrameTree tree_;  // of all runs; its labels index `functions_`
  std::vector<CodeName> functions_;
  std::vector<std::vector<uint32_t>> lines_;  // by those; the lines that it has addresses on
  std::vector<std::pair<uint32_t, uint32_t>> stacks_;
  FlatMap<uint32_t> stack_numbers_;  // from 1
  std::string contexts_;             // JSON objects
  uint32_t context_count_ = 0;
  uint64_t record_count_ = 0;
  int64_t last_time_ns_ = 0;
  int64_t last_weight_ns_ = 0;
};

}  // namespace isoprof
