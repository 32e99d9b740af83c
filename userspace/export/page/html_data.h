// The two parts of what web/data.js reads. Only what a sample uses is in them, so a filtered page
// holds no name of what was left out.
//
// The numbers are varints. Each sample or loss has four: its context, its leaf node, the change in
// its time (microseconds from the start, zigzag) and its weight (nanoseconds). Then each node but
// the root, node 0, has two: how far back its parent is, and its function.
//
// The tables are JSON, of the type Tables in web/data.js.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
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
  Status WriteTables(ByteSink& sink) const;

 private:
  Status WriteRun(size_t run, BufferedOutput& out);
  uint32_t AddFunction(size_t run, FunctionId id);
  uint32_t AddContext(size_t run, const Sample& sample, bool lost);

  std::vector<const Profile*> runs_;
  const Comparison* comparison_ = nullptr;
  FrameTree tree_;  // of all runs; its labels index `functions_`
  std::vector<CodeName> functions_;
  std::string contexts_;  // JSON objects
  uint32_t context_count_ = 0;
  uint64_t record_count_ = 0;
  int64_t last_us_ = 0;
};

}  // namespace isoprof
