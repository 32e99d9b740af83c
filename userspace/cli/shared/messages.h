// What a command gives its user: status, a result and an exit code. Status goes to stderr, since
// stdout holds results or belongs to the target.
#pragma once

#include <string_view>

#include "base/result.h"

namespace isoprof {

constexpr int kExitFailure = 1;
constexpr int kExitMisuse = 2;
// `record` passes its command's code on, so its own are those that env(1) uses.
constexpr int kExitRecordFailure = 125;

constexpr const char* kDefaultRecording = "profile.isoprof";

// Prints "isoprof: TEXT". Only its line breaks reach the terminal as control characters.
void Say(std::string_view text);

// Says the error and returns `exit_code`, or that of misuse.
int Fail(const Error& error, int exit_code);

// Shows one line that each call overwrites, if stderr is a terminal. Empty text, or Say(), clears
// it.
void ShowLiveLine(std::string_view text);

// Writes a result to stdout. A reader that has left, as `head` does, is no failure; a full disk is.
int PrintResult(std::string_view text);

}  // namespace isoprof
