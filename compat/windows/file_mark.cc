// A second stream of a file would do, but Windows copies it along.
#include "compat/file_mark.h"

namespace isoprof {

void MarkFile(const std::string&, const std::string&) {}

std::string MarkOfFile(const std::string&) { return {}; }

}  // namespace isoprof
