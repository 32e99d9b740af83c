// Turns the content of one chunk, which is untrusted, into records.
#pragma once

#include <string_view>

#include "model/record_sink.h"

namespace isoprof {

// Returns false at the first malformed record, having sent those before it.
bool DecodeRecords(std::string_view content, RecordSink& sink);

}  // namespace isoprof
