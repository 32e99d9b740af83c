// A recording's tallies, as lines for people.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace isoprof {

// "NAME: COUNT" for each that is not zero, and what it means if it comes from a VM's calls.
std::vector<std::string> DescribeTallies(const std::map<std::string, uint64_t>& tallies);

}  // namespace isoprof
