// The one writer of output files, for `record`, `export` and the library. Each file is written as
// NAME.partial, and no older file is replaced until all the new ones are complete.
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

namespace isoprof {

struct Output {
  std::string path;
  Format format = Format::kRecording;
  uint64_t size = 0;  // once it is written
};

struct OutputOptions {
  std::optional<User> owner;  // files are created, renamed and removed with this user's rights
  ExportOptions export_options;
  bool replaces = true;  // if false, a name that is taken is an error
  // Called once a recording's files have their names, on the thread that has written them.
  std::function<void(const std::vector<Output>&)> on_committed;
  Unit unit = Unit::kNanoseconds;  // of the weights that are to be recorded
};

// Whether two paths are spellings of one name.
bool AreOneName(const std::string& a, const std::string& b);

class Outputs {
 public:
  // Writes the bytes of one file, and returns warnings for the user.
  using Fill = std::function<Result<std::vector<std::string>>(const Output&, ByteSink&)>;

  // Refuses an unknown extension, and a file that is named twice. It creates nothing.
  static Result<Outputs> Plan(const std::vector<std::string>& paths, OutputOptions options = {});

  // Refuses any path that could not be written later, and leaves no file behind.
  Status Check() const;
  // Writes every file from a profile.
  Status Write(const Profile& profile);
  // `made`, if given, is complete already, and is committed last. If it is one of the outputs,
  // `fill` is not called for that.
  Status Write(const Fill& fill, OutputFile* made = nullptr);

  // Runs `work` with the owner's rights.
  Status AsOwner(const std::function<Status()>& work) const;
  Result<std::unique_ptr<OutputFile>> CreatePartial(const std::string& path) const;

  const std::vector<Output>& list() const { return list_; }
  const OutputOptions& options() const { return options_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Status WriteAll(const Fill& fill, OutputFile* made);

  OutputOptions options_;
  std::vector<Output> list_;
  std::vector<std::string> warnings_;
};

}  // namespace isoprof
