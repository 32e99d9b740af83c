#include <fmt/format.h>

#include "base/text.h"
#include "cli/manuals/command_line.h"
#include "cli/values/values.h"

namespace isoprof {
namespace {

// What a word may be: one of some words, or else what the shell can list.
struct Candidates {
  enum Kind : uint8_t { kWords, kFiles, kProcesses, kCommand } kind = kWords;
  std::string words;
};

Candidates ValuesOf(const OptionHelp& option) {
  if (option.value.starts_with("FILE") || option.value == "DIR") return {Candidates::kFiles};
  if (option.value.starts_with("PID")) return {Candidates::kProcesses};
  Candidates values;
  for (const std::string_view choice : ChoicesOf(option.names.back())) {
    // A command may take only some of them.
    if (option.text.find(choice) == std::string::npos) continue;
    values.words.append(values.words.empty() ? "" : " ") += choice;
  }
  return values;
}

Candidates OperandsOf(const CommandHelp& command) {
  if (command.name == "record" || command.name == "top") return {Candidates::kCommand};
  if (command.name == "generate") return {Candidates::kWords, std::string(kGeneratedFiles)};
  return {command.name == "doctor" ? Candidates::kWords : Candidates::kFiles};
}

std::string Joined(const std::vector<std::string>& words, std::string_view separator) {
  std::string out;
  for (const std::string& word : words) out.append(out.empty() ? "" : separator) += word;
  return out;
}

// The first clause of a description, without what any of the shells would have to escape.
std::string Brief(std::string_view text) {
  std::string brief(Trim(text.substr(0, text.find_first_of(";:[("))));
  std::erase_if(brief, [](char c) { return c == '\'' || c == '\\' || c == ']'; });
  return brief;
}

constexpr std::string_view kBashStart = R"bash(# bash completion for isoprof

_isoprof_reply() {
  mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

_isoprof_files() {
  compopt -o filenames 2>/dev/null
  _isoprof_reply -f
}

# Completes the command to record, which starts at word $1.
_isoprof_recorded() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  elif ((COMP_CWORD == $1)); then
    _isoprof_reply -c
  else
    _isoprof_files
  fi
}

_isoprof() {
  local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} at
  # bash makes three words of --by=line.
  if [[ $word == = ]]; then word=; elif [[ $option == = ]]; then option=${COMP_WORDS[COMP_CWORD - 2]}; fi
  COMPREPLY=()
)bash";

std::string BashReply(const Candidates& candidates) {
  if (candidates.kind == Candidates::kFiles) return "_isoprof_files";
  if (candidates.kind == Candidates::kProcesses) return "_isoprof_reply -W \"$(ps -A -o pid=)\"";
  if (candidates.kind == Candidates::kCommand) return "_isoprof_recorded \"$COMP_CWORD\"";
  return "_isoprof_reply -W '" + candidates.words + "'";
}

std::string OptionNames(const CommandHelp& command, bool only_with_value,
                        std::string_view separator) {
  std::vector<std::string> names;
  for (const OptionHelp& option : command.options) {
    if (!only_with_value || !option.value.empty()) names.push_back(Joined(option.names, separator));
  }
  return Joined(names, separator);
}

std::string BashCompletion(const CommandLine& line) {
  std::string out(kBashStart);
  std::string first_words = OptionNames(line.program, false, " ");
  for (const CommandHelp& command : line.commands) first_words += " " + command.name;
  out +=
      fmt::format("  ((COMP_CWORD > 1)) || {{ _isoprof_reply -W '{}'; return; }}\n", first_words);
  out += "  case ${COMP_WORDS[1]} in\n";
  for (const CommandHelp& command : line.commands) {
    out += "    " + command.name + ")\n";
    const Candidates operands = OperandsOf(command);
    if (operands.kind == Candidates::kCommand) {
      out += fmt::format(R"bash(      for ((at = 2; at < COMP_CWORD; ++at)); do
        case ${{COMP_WORDS[at]}} in
          {}) [[ ${{COMP_WORDS[++at]}} != = ]] || ((++at)) ;;
          --) _isoprof_recorded $((at + 1)); return ;;
          -*) ;;
          *) _isoprof_recorded "$at"; return ;;
        esac
      done
)bash",
                         OptionNames(command, true, "|"));
    }
    out += "      case $option:$word in\n";
    for (const OptionHelp& option : command.options) {
      if (option.value.empty()) continue;
      out += fmt::format("        {}:*) {} ;;\n", Joined(option.names, ":*|"),
                         BashReply(ValuesOf(option)));
    }
    out += fmt::format("        *:-*) _isoprof_reply -W '{}' ;;\n        *) {} ;;\n      esac ;;\n",
                       OptionNames(command, false, " "), BashReply(operands));
  }
  return out + "  esac\n}\n\ncomplete -F _isoprof isoprof\n";
}

std::string ZshAction(const Candidates& candidates) {
  if (candidates.kind == Candidates::kFiles) return "_files";
  if (candidates.kind == Candidates::kProcesses) return "_pids";
  if (candidates.kind == Candidates::kCommand) return "_normal";
  return candidates.words.empty() ? " " : "(" + candidates.words + ")";
}

std::string ZshOptions(const CommandHelp& command) {
  std::string out;
  for (const OptionHelp& option : command.options) {
    for (const std::string& name : option.names) {
      out += option.value.empty()
                 ? fmt::format(" \\\n    '{}[{}]'", name, Brief(option.text))
                 : fmt::format(" \\\n    '*{}{}[{}]:{}:{}'", name, name.size() == 2 ? '+' : '=',
                               Brief(option.text), option.value, ZshAction(ValuesOf(option)));
    }
  }
  return out;
}

std::string ZshCompletion(const CommandLine& line) {
  std::string out = "#compdef isoprof\n\nif ((CURRENT == 2)); then\n  local -a subcommands=(\n";
  for (const CommandHelp& command : line.commands) {
    out += fmt::format("    '{}:{}'\n", command.name, Brief(command.job));
  }
  out += "  )\n  _arguments" + ZshOptions(line.program) +
         " \\\n    '1: :{_describe command subcommands}'\n  return\nfi\n\n"
         "shift words\n((CURRENT--))\ncase $words[1] in\n";
  for (const CommandHelp& command : line.commands) {
    const Candidates operands = OperandsOf(command);
    const bool runs = operands.kind == Candidates::kCommand;
    out += fmt::format("  {}) _arguments -s -S{} \\\n    '{}:{}' ;;\n", command.name,
                       ZshOptions(command), runs ? "(-)*:::command" : "*:argument",
                       ZshAction(operands));
  }
  return out + "esac\n";
}

std::string FishValues(const Candidates& candidates) {
  if (candidates.kind == Candidates::kFiles) return "-F";
  if (candidates.kind == Candidates::kProcesses) return "-f -a '(__fish_complete_pids)'";
  if (candidates.kind == Candidates::kCommand) return "-f -a '(__isoprof_recorded)'";
  return "-f -a '" + candidates.words + "'";
}

std::string FishOptions(const CommandHelp& command, const std::string& start) {
  std::string out;
  for (const OptionHelp& option : command.options) {
    out += start;
    for (const std::string& name : option.names) {
      out += name.size() == 2 ? " -s " + name.substr(1) : " -l " + name.substr(2);
    }
    if (!option.value.empty()) out += " -r " + FishValues(ValuesOf(option));
    out += " -d '" + Brief(option.text) + "'\n";
  }
  return out;
}

std::string FishCompletion(const CommandLine& line) {
  const std::string first = "complete -c isoprof -n 'test (count (commandline -opc)) = 1'";
  std::string out = "# fish completion for isoprof\n\n" + FishOptions(line.program, first);
  std::string with_values;
  for (const CommandHelp& command : line.commands) {
    const std::string start =
        fmt::format("complete -c isoprof -n 'contains -- {} (commandline -opc)[2]'", command.name);
    const Candidates operands = OperandsOf(command);
    out += fmt::format("\n{} -f -a {} -d '{}'\n{} {}\n{}", first, command.name, Brief(command.job),
                       start, FishValues(operands), FishOptions(command, start));
    if (operands.kind == Candidates::kCommand) with_values += " " + OptionNames(command, true, " ");
  }
  return out + "\nfunction __isoprof_recorded\n    __fish_complete_subcommand --fcs-skip=2" +
         with_values + "\nend\n";
}

}  // namespace

Result<std::string> GenerateFile(std::string_view what, const CommandLine& line) {
  const std::string name = AsciiLower(Trim(what));
  if (name == "man") return ManPage(line);
  if (name == "bash") return BashCompletion(line);
  if (name == "zsh") return ZshCompletion(line);
  if (name == "fish") return FishCompletion(line);
  return Error{
      (name.empty() ? "nothing to generate" : "cannot generate '" + Printable(what) + "'") +
      ": give man, bash, zsh or fish"};
}

}  // namespace isoprof
