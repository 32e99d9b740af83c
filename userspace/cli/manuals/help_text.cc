// The help is laid out here and not by CLI11, whose layout differs from version to version.
#include <fmt/format.h>

#include "cli/manuals/command_line.h"
#include "report/table.h"

namespace isoprof {
namespace {

std::string HelpRow(std::string_view title, std::string_view text) {
  constexpr size_t kHelpWidth = 80;
  return Wrap(fmt::format("  {:21} ", title), text, kHelpWidth);
}

}  // namespace

std::string OptionTitle(const OptionHelp& option) {
  std::string title;
  for (const std::string& name : option.names) title += (title.empty() ? "" : ", ") + name;
  return option.value.empty() ? title : title + " " + option.value;
}

std::string HelpText(const CommandHelp& command, const std::vector<CommandHelp>& commands) {
  std::string out = command.job + "\n\nUsage: " + command.usage + "\n";
  std::string group;
  for (const OptionHelp& option : command.options) {
    if (option.group != group) out += "\n" + option.group + ":\n";
    group = option.group;
    out += HelpRow(OptionTitle(option), option.text);
  }
  if (!commands.empty()) out += "\nCommands:\n";
  for (const CommandHelp& each : commands) out += HelpRow(each.name, each.job);
  return out + "\n" + command.examples + "\n";
}

}  // namespace isoprof
