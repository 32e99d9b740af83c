// What `record` says as it runs. It can still name a failure when no memory is left.
#pragma once

#include <optional>
#include <string>

#include "base/units.h"
#include "cli/record/record_command.h"
#include "compat/pace.h"
#include "outputs/destinations/run_files.h"

namespace isoprof {

constexpr int64_t kLiveLineInterval = 250 * kMillisecond;

class RecordVoice final : public RunListener {
 public:
  explicit RecordVoice(const RecordArguments& arguments) : arguments_(arguments) {}

  // These two say nothing under --quiet.
  void Show(std::string_view live_line) const;
  void Tell(std::string_view text) const;
  // Whether OnProblem() was called.
  bool has_failed() const { return has_failed_; }

  void OnWriting(double share) override;
  void OnWritten(const Written& written) override;
  void OnProblem(const Error& error, std::string_view more) noexcept override;
  void OnRecordingIsAt(const std::string& where) override;

 private:
  const RecordArguments& arguments_;
  std::optional<Pace> writing_line_;
  bool has_failed_ = false;
};

}  // namespace isoprof
