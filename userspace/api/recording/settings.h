// What an in-process recording is to be: the caller's options, the environment, and the defaults.
#pragma once

#include <string>

#include "base/result.h"
#include "isoprof/isoprof.h"
#include "recorder/recorder.h"

namespace isoprof {

struct Settings {
  isoprof_sampling_options options;  // with no default left in it, and no string
  RecorderOptions recorder;
  std::string output_path;
};

Result<Settings> ReadSettings(const isoprof_sampling_options* given);

// For a file that is written later, when the program may have changed its folder.
std::string AbsolutePath(const std::string& path);

Result<double> RateOfPeriod(uint32_t period_us);
Status CheckDepth(uint32_t max_depth);

}  // namespace isoprof
