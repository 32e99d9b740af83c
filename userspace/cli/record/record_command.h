// The command `record`. It returns its exit code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "export/export.h"
#include "model/backend_options.h"

namespace isoprof {

// RunRecord() itself refuses all but one kind of targets, and checks the outputs.
struct RecordArguments {
  BackendOptions sampling;
  std::string_view event = kTimeEvent;  // as typed, these two make the measure of `sampling`
  std::optional<std::string> period;
  std::vector<std::string> command;
  std::vector<uint32_t> pids;
  std::vector<std::string> outputs;  // profile.isoprof if empty
  std::optional<int64_t> duration_ns;
  std::optional<int64_t> keep_last_ns;
  std::optional<int64_t> rotate_ns;
  std::optional<size_t> keep_files;
  std::string on_file;
  std::string streams;
  std::vector<std::string> traces;  // to merge
  bool children = false;            // those that `pids` have already started
  bool runtime_flags = false;
  bool no_runtime_flags = false;
  bool quiet = false;
  bool stay_root = false;  // under sudo, the command runs as root and not as the caller
  ExportOptions export_options;
};
int RunRecord(RecordArguments arguments);

}  // namespace isoprof
