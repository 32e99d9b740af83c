// The command line as data, taken from the parser, and the texts that are written from it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace isoprof {

struct OptionHelp {
  std::vector<std::string> names;  // with their dashes; the long one last
  std::string value;               // empty for a flag
  std::string text;
  std::string group;
};

struct CommandHelp {
  std::string name;
  std::string job;
  std::string usage;     // lines of synopsis, then after a blank line any remarks
  std::string examples;  // a title and indented lines, then after a blank line any remarks
  std::vector<OptionHelp> options;
};

struct CommandLine {
  std::string version;
  CommandHelp program;
  std::vector<CommandHelp> commands;
};

// What `isoprof generate` can write.
constexpr std::string_view kGeneratedFiles = "man bash zsh fish";

// `what` is one of those.
Result<std::string> GenerateFile(std::string_view what, const CommandLine& line);

// As in "-n, --limit N".
std::string OptionTitle(const OptionHelp& option);

// What --help prints for `command`, in 80 columns. Only the program has `commands` to list.
std::string HelpText(const CommandHelp& command, const std::vector<CommandHelp>& commands = {});

std::string ManPage(const CommandLine& line);

}  // namespace isoprof
