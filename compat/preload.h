// Gets the interrupter into an unmodified command, through the dynamic loader of a POSIX system.
#pragma once

#include <map>
#include <string>

#include "base/result.h"

namespace isoprof {

// It lies at a fixed place relative to this program.
Result<std::string> FindPreloadLibrary();

// Adds the variables that make `program` and its children load the library, and keeps what the user
// has in them. Fails, with what would work, for a program that the loader will not load it into.
Status AddPreload(const std::string& program, std::map<std::string, std::string>& environment);

}  // namespace isoprof
