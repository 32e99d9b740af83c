// Exports a made-up recording to memory.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "export/export.h"

namespace isoprof {

struct Exported {
  std::string bytes;
  std::vector<std::string> warnings;
};

// Throws on an error, which fails the test.
inline Exported ExportOf(const RecordSource& source, Format format, ExportOptions options = {}) {
  const Result<Profile> profile = Profile::Load(source);
  if (!profile.ok()) throw std::runtime_error(profile.error().message);
  MemoryBytes out;
  const auto warnings = Export(*profile, format, out, options);
  if (!warnings.ok()) throw std::runtime_error(warnings.error().message);
  return {out.bytes(), *warnings};
}

}  // namespace isoprof
