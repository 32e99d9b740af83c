// A short text that is kept with a file, and not in it. A copy of the file does not have it.
#pragma once

#include <string>

namespace isoprof {

// It does nothing on a file system that keeps no such text.
void MarkFile(const std::string& path, const std::string& mark);
// Empty if there is none.
std::string MarkOfFile(const std::string& path);

}  // namespace isoprof
