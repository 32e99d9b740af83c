// Where the command's text comes from and goes. It is UTF-8 on every system.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

namespace isoprof {

// The width of the terminal behind `stream`, or 0 if it is no terminal or takes no escapes.
int TerminalColumns(std::FILE* stream);

// Writes and flushes. After a failure, errno says why.
bool WriteText(std::FILE* stream, std::string_view text);

// The arguments of main, without the program's name.
std::vector<std::string> CommandLineWords(int argc, char** argv);

}  // namespace isoprof
