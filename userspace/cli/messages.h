// Status for the user. It goes to stderr, since stdout holds results or belongs to the target.
#pragma once

#include <string_view>

#include "base/result.h"

namespace isoprof {

// Prints "isoprof: TEXT". Only its line breaks reach the terminal as control characters.
void Say(std::string_view text);

// Says the error and returns `exit_code`, or that of misuse.
int Fail(const Error& error, int exit_code);

// Shows one line that each call overwrites, if stderr is a terminal. Empty text, or Say(), clears
// it.
void ShowLiveLine(std::string_view text);

}  // namespace isoprof
