// Where the records of `top` go: into a window, of which the display gets a copy each second.
#pragma once

#include <cstdint>
#include <memory>

#include "cli/top/display.h"
#include "outputs/destinations/run_files.h"

namespace isoprof {

// The display starts once the targets run, and has ended before any failure is told. `feed` must
// outlive the result.
std::unique_ptr<RunFiles> MakeLiveWindow(int64_t length_ns, Feed& feed,
                                         std::unique_ptr<Display> display);

}  // namespace isoprof
