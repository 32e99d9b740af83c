// Writes a Profile in the formats that other tools read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "profile/profile.h"

namespace isoprof {

enum class Format { kRecording, kChrome, kChromeGzip, kPerfetto, kPprof, kFolded, kHtml };

// By extension, in any letter case. The error lists the extensions that there are.
Result<Format> FormatOfPath(std::string_view path);

// Every extension with what it is for, in one sentence for a help text.
std::string DescribeFormats();

// How to look at the file, in one line for a summary.
std::string HowToOpen(Format format, std::string_view path);

struct ExportOptions {
  bool per_thread = false;    // a track for each thread, not for each isolate
  bool fleet_labels = false;  // see pprof/fleet_labels.h
};

// Streams: memory grows with the profile's tables, not with its samples or events. Returns
// warnings for the user, such as that a file is too large for its viewer.
Result<std::vector<std::string>> Export(const Profile& profile, Format format, ByteSink& out,
                                        const ExportOptions& options = {});

}  // namespace isoprof
