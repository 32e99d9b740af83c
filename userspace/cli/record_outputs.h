// The files of one `record` run, or of one piece of it. A recording is always written as the run
// goes, and the other formats are made from it at the end. No older file is replaced until all new
// ones are complete.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "compat/output_file.h"
#include "compat/user.h"
#include "export/export.h"
#include "profile/profile.h"
#include "store/file/writer.h"

namespace isoprof {

struct Output {
  std::string path;
  Format format = Format::kRecording;
  uint64_t size = 0;  // once it is written
};

// It reads from the RecordOutputs that gave it.
struct Written {
  std::unique_ptr<RecordSource> source;
  Profile profile;
  std::vector<std::string> warnings;
  const std::vector<Output>& outputs;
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

  RecordingWriter& writer() { return *writer_; }
  // A sentence with the name that it has until Commit().
  std::string WhereTheRecordingIs() const;
  // Leaves the recording for the user, after a failure.
  void KeepRecording() { recording_->KeepPartial(); }

  // Ends the recording, writes the other formats from it, and gives every file its name.
  Result<Written> Commit(const ExportOptions& options, std::function<void(double)> progress);

 private:
  Status Prepare();
  Status WriteAll(const Profile& profile, const ExportOptions& options,
                  std::vector<std::string>& warnings);

  const std::optional<User> owner_;
  std::vector<Output> outputs_;
  std::unique_ptr<OutputFile> recording_;
  std::unique_ptr<RecordingWriter> writer_;
  Output* recording_output_ = nullptr;  // null if the recording is only temporary
};

}  // namespace isoprof
