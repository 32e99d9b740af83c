// The files of one `record` run. A recording is always written as the run goes, and the other
// formats are made from it at the end. No older file is replaced until all new ones are complete.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "compat/output_file.h"
#include "compat/user.h"
#include "export/export.h"
#include "profile/profile.h"

namespace isoprof {

struct Output {
  std::string path;
  Format format = Format::kRecording;
  uint64_t size = 0;  // once it is written
};

class RecordOutputs {
 public:
  // Refuses any path that could not be written later. Files are created, renamed and removed with
  // the rights of `owner`.
  static Result<std::unique_ptr<RecordOutputs>> Create(const std::vector<std::string>& paths,
                                                       const std::optional<User>& owner);

  explicit RecordOutputs(std::optional<User> owner) : owner_(std::move(owner)) {}
  // Removes the recording, unless it has become an output or was kept.
  ~RecordOutputs();

  // Under the name that it has until Commit().
  File& recording() { return recording_->file(); }
  // Leaves the recording for the user, after a failure.
  void KeepRecording() { recording_->KeepPartial(); }

  // Writes the other formats from `profile`, and gives every file its name. Returns warnings.
  Result<std::vector<std::string>> Commit(const Profile& profile, const ExportOptions& options);

  const std::vector<Output>& outputs() const { return outputs_; }

 private:
  Status Prepare();
  Status WriteAll(const Profile& profile, const ExportOptions& options,
                  std::vector<std::string>& warnings);

  const std::optional<User> owner_;
  std::vector<Output> outputs_;
  std::unique_ptr<OutputFile> recording_;
  Output* recording_output_ = nullptr;  // null if the recording is only temporary
};

}  // namespace isoprof
