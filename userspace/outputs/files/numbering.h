// Numbers the pieces of a long run as NAME.0007.EXTENSION, so that no other run's files are
// replaced. It lists the folders once, and from then on looks only at the names that it wants.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "outputs/files/live_recording.h"

namespace isoprof {

// The pieces of an output that exist or are being written, the oldest first.
std::vector<std::string> NumberedFilesOf(const std::string& path);

class Numbering {
 public:
  // Goes on from the highest number in the outputs' folders. Refuses outputs that could not be
  // written.
  static Result<Numbering> Start(const std::vector<std::string>& paths, OutputOptions options);

  // Claims the next number that is free. If another run has taken n numbers meanwhile, that takes
  // about 2 log n looks.
  Result<std::unique_ptr<LiveRecording>> Next();

 private:
  explicit Numbering(Outputs plain) : plain_(std::move(plain)) {}

  Result<Outputs> OutputsOf(uint64_t number) const;
  bool IsTaken(uint64_t number) const;
  uint64_t NextFree() const;

  Outputs plain_;  // without numbers
  uint64_t last_ = 0;
};

}  // namespace isoprof
