// The lines above the tables of `report` and `diff`.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace isoprof {

// Says what the filter lets through. The text is empty if that is everything.
std::string FilterText(const Filter& filter);

// A recording may hold thousands of notes, as with one for each process. This returns the first
// few, and then a line that counts the others and says where to read them.
std::vector<std::string> FirstNotes(const std::vector<std::string>& notes);

}  // namespace isoprof
