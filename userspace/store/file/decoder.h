// Turns the content of one chunk, which is untrusted, into records.
#pragma once

#include <optional>
#include <string_view>

#include "model/record_sink.h"

namespace isoprof {

// At the first malformed record that the sink wants, it returns where that ends, having sent those
// before it.
std::optional<size_t> DecodeRecords(std::string_view content, RecordSink& sink);

}  // namespace isoprof
