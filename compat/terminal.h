// What the command needs to know of where its text goes.
#pragma once

#include <cstdio>

namespace isoprof {

// The width of the terminal behind `stream`, or 0 if it is no terminal or takes no escapes.
int TerminalColumns(std::FILE* stream);

}  // namespace isoprof
