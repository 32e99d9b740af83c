// Reads a .isoprof file, which is untrusted, may be damaged, and may still be growing.
#pragma once

#include <memory>
#include <string>

#include "base/bytes.h"
#include "base/jobs.h"
#include "base/result.h"
#include "model/record_sink.h"

namespace isoprof {

enum class RecordingEnd { kMustBeThere, kMayBeOpen };

// For a recording that is to be replayed many times.
struct ReplayAids {
  Cores cores = Cores::kOne;
  ScratchFactory scratch;  // for keeping what has been unpacked
};

// Refuses what is no recording, or is from a newer version; `name` is for those messages. Of a
// file that is cut off or damaged, the source replays the intact part and then a note that says
// so. `bytes` must outlive the source.
Result<std::unique_ptr<RecordSource>> OpenRecording(const ByteSource& bytes,
                                                    const std::string& name,
                                                    RecordingEnd end = RecordingEnd::kMustBeThere,
                                                    ReplayAids aids = {});

}  // namespace isoprof
