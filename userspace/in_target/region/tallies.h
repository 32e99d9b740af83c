// What a recording calls each of the region's tallies.
#pragma once

#include <array>
#include <string_view>

#include "bpf/region.h"

namespace isoprof {

constexpr std::array<std::string_view, ISOPROF_TALLY_COUNT> kRegionTallyNames = {
    "api.null_argument",        "api.stale_handle",
    "api.unbalanced_call",      "api.text_cut",
    "api.too_many_names",       "api.too_many_threads",
    "api.too_many_isolates",    "api.too_much_code",
    "api.too_many_streams",     "api.too_many_frames",
    "api.too_many_open_spans",  "api.too_many_scopes",
    "api.too_many_arguments",   "api.out_of_memory",
    "api.too_many_brief_names", "api.too_many_live_blocks",
    "allocations.free_lost",
};

}  // namespace isoprof
