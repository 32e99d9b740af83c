// The lines above the tables of `report` and `diff`.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "profile/memory.h"
#include "profile/profile.h"

namespace isoprof {

// Says what the filter lets through. The text is empty if that is everything.
std::string FilterText(const Filter& filter);

// As in "bpf backend, cpu mode, 1,000 Hz"; empty if nothing sampled.
std::string MethodText(const RunInfo& info);
// What a recording of bytes says beside its total, as pairs of a label and a line.
std::vector<std::pair<std::string, std::string>> MemoryLines(const Profile& profile,
                                                             const MemoryFacts& memory);

// A recording may hold thousands of notes, as with one for each process. This returns the first
// few, and then a line that counts the others and says where to read them.
std::vector<std::string> FirstNotes(const std::vector<std::string>& notes);

}  // namespace isoprof
