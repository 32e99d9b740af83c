// For a build without curses, in which `top` always prints plain text.
#include "cli/top/display.h"

namespace isoprof {

std::unique_ptr<Display> MakeScreen(const TopArguments&, const Outputs&) { return nullptr; }

}  // namespace isoprof
