// A recording's tallies, as lines for people.
#pragma once

#include <string>
#include <vector>

#include "profile/profile.h"

namespace isoprof {

// "NAME: COUNT" for each that is not zero, and what it means if it comes from a VM's calls.
std::vector<std::string> DescribeTallies(const Profile& profile);

}  // namespace isoprof
