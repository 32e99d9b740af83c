// Opens the recordings that a command was given, and shows the progress of long work.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/names/later_names.h"
#include "cli/shared/messages.h"
#include "compat/file.h"
#include "profile/profile.h"

namespace isoprof {

// A profile, with the file that it streams from.
class LoadedProfile : private ByteSource {
 public:
  static Result<std::unique_ptr<LoadedProfile>> Load(const std::string& path, const Filter& filter);
  // Several are joined in a temporary file first. One that is named twice counts once.
  static Result<std::unique_ptr<LoadedProfile>> Load(const std::vector<std::string>& paths,
                                                     const Filter& filter,
                                                     const DebugSources& debug);

  explicit LoadedProfile(File file) : file_(std::move(file)) {}
  LoadedProfile(const LoadedProfile&) = delete;
  LoadedProfile& operator=(const LoadedProfile&) = delete;
  // Clears the progress line.
  ~LoadedProfile() override;

  Profile& profile() { return *profile_; }
  // What the progress line calls the walks that follow.
  void SetActivity(std::string activity) { activity_ = std::move(activity); }

 private:
  static Result<std::unique_ptr<LoadedProfile>> Open(File file, const std::string& name);
  static Result<std::unique_ptr<LoadedProfile>> OpenPath(const std::string& path);
  static Result<std::unique_ptr<LoadedProfile>> Join(const std::vector<std::string>& paths);
  Status Read(const Filter& filter);
  Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const override;
  void ShowProgress(double done) const;

  File file_;
  std::unique_ptr<RecordSource> source_;
  std::optional<Profile> profile_;
  std::string name_;
  std::string activity_;
  // Until the profile has counted its records, progress is the place in a file of this size.
  uint64_t bytes_to_index_ = 0;
  mutable std::chrono::steady_clock::time_point next_progress_;
};

}  // namespace isoprof
