#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "cli/manuals/command_line.h"

namespace isoprof {
namespace {

constexpr const char* kManEnding = R"(.SH EXIT STATUS
0 for success, 1 for a failure and 2 for misuse, unless a command above says otherwise.
.SH ENVIRONMENT
.TP
.B ISOPROF_SIGNAL
The signal that the fallback samples with, in place of SIGURG.
.TP
.B ISOPROF_STREAMS
The default of \fB\-\-streams\fR.
.TP
.B ISOPROF_KERNEL_IS_PATCHED
With 1, BPF is used on a kernel whose version says that it can freeze.
.TP
.B DEBUGINFOD_URLS
The servers that \fB\-\-debuginfod\fR asks.
.TP
.B SUDO_UID
The user as whom \fBrecord\fR runs its command and writes its files.
.SH SEE ALSO
.BR perf (1)
)";

// A line of text, in which nothing is a request or an escape, and a dash can be pasted.
std::string RoffLine(std::string_view text) {
  std::string out = "\\&";
  for (const char c : text) {
    out += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  }
  return out + "\n";
}

std::string RoffLines(std::string_view text) {
  std::string out;
  for (const std::string_view line : Split(text, "\n")) out += RoffLine(line);
  return out;
}

// The lines up to the first blank one as they are, and the rest as a paragraph.
std::string RoffBlock(std::string_view text) {
  const size_t blank = text.find("\n\n");
  const std::string lines = ".PP\n.EX\n" + RoffLines(text.substr(0, blank)) + ".EE\n";
  return blank == text.npos ? lines : lines + ".PP\n" + RoffLines(text.substr(blank));
}

std::string RoffExamples(std::string_view examples) {
  return RoffBlock(examples.substr(examples.find('\n') + 1));
}

std::string RoffOptions(const CommandHelp& command) {
  std::string out;
  std::string group = command.options.front().group;
  for (const OptionHelp& option : command.options) {
    if (std::exchange(group, option.group) != option.group) out += ".PP\n" + RoffLine(group + ":");
    out += ".TP\n.B\n" + RoffLine(OptionTitle(option)) + RoffLine(option.text + ".");
  }
  return out;
}

}  // namespace

std::string ManPage(const CommandLine& line) {
  const CommandHelp& program = line.program;
  std::string out = fmt::format(
      ".TH ISOPROF 1 \"\" \"isoprof {}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\nisoprof \\- {}\n",
      line.version, program.job);
  out += ".SH SYNOPSIS\n" + RoffBlock(program.usage) + ".SH OPTIONS\n" + RoffOptions(program);
  out += ".SH COMMANDS\n";
  for (const CommandHelp& command : line.commands) {
    out += ".SS isoprof " + command.name + "\n" + RoffLine(command.job + ".") +
           RoffBlock(command.usage) + RoffOptions(command) + ".PP\nExamples:\n" +
           RoffExamples(command.examples);
  }
  return out + ".SH EXAMPLES\n" + RoffExamples(program.examples) + kManEnding;
}

}  // namespace isoprof
