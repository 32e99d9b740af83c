// The one file that includes CLI11, which is slow to compile.
#include "cli/arguments/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <functional>

#include "base/text.h"
#include "base/units.h"
#include "cli/arguments/diff_options.h"
#include "cli/arguments/help_texts.h"
#include "cli/arguments/option.h"
#include "cli/arguments/record_options.h"
#include "cli/manuals/command_line.h"
#include "cli/record/record_run.h"
#include "cli/values/values.h"

namespace isoprof {
namespace {

Setter To(std::string& value) {
  return [&value](const std::string& text) {
    value = text;
    return Status();
  };
}

Setter Onto(std::vector<std::string>& list) {
  return [&list](const std::string& text) {
    list.push_back(text);
    return Status();
  };
}

// A second value would silently take the place of the first.
Setter OneTime(std::optional<int64_t>& time_ns) {
  return [&time_ns](const std::string& text) -> Status {
    if (time_ns) return Error{"it is given twice, and there can be only one range"};
    return Into(time_ns, ParseDuration)(text);
  };
}

// An option takes one word each time that it is given, and `set` sees them in order.
CLI::Option* AddOption(CLI::App& app, const std::string& names, const char* value,
                       const std::string& help, const Setter& set) {
  const CLI::callback_t take = [set, name = names.substr(names.find("--"))](const auto& texts) {
    for (const std::string& text : texts) {
      if (const Status status = set(text); !status.ok()) {
        throw CLI::ValidationError(name, status.error().message);
      }
    }
    return true;
  };
  return app.add_option(names, take, help)->type_name(value)->take_all();
}

CLI::Option* AddInput(CLI::App& app, const Setter& set, const char* name = "FILE") {
  const CLI::callback_t take = [set](const auto& texts) { return set(texts.front()).ok(); };
  return app.add_option(name, take, "")->group("");
}

void AddInputs(CLI::App& app, std::vector<std::string>& inputs) {
  const CLI::callback_t take = [&inputs](const auto& texts) {
    inputs = texts;
    return true;
  };
  app.add_option("FILE", take, "")->group("")->expected(1, -1)->allow_extra_args();
}

void AddFilters(CLI::App& app, Filter& filter) {
  app.option_defaults()->group(
      "Filters (repeat one to match any of its names; a name may be a /regex/)");
  AddOption(app, "--isolate", "NAME", "Only this isolate", Onto(filter.isolates));
  AddOption(app, "--thread", "NAME|TID", "Only this thread", Onto(filter.threads));
  AddOption(app, "--process", "NAME|PID", "Only this process", Onto(filter.processes));
  AddOption(app, "--cgroup", "PATH", "Only this cgroup, and those under it", Onto(filter.cgroups));
  AddOption(app, "--title", "TEXT", "Only the samples whose process had this title",
            Onto(filter.titles));
  AddOption(app, "--span", "NAME", "Only what lies inside these spans", Onto(filter.spans));
  AddOption(app, "--state", "STATE", "In wall mode, only running, blocked, waiting or idle time",
            [&filter](const std::string& text) { return AddStates(text, filter.states); });
  AddOption(app, "--vm-tag", "NAME", "Only samples with this VM tag", Onto(filter.vm_tags));
  AddOption(app, "--user-tag", "NAME", "Only samples with this user tag", Onto(filter.user_tags));
  app.add_flag("--live", filter.live,
               "Only the allocations that were not freed by the end, or by --to");
  AddOption(app, "--from", "TIME", "Only from this long after the start, as in 1.5s",
            OneTime(filter.from_ns));
  AddOption(app, "--to", "TIME", "Only up to this long after the start", OneTime(filter.to_ns));
  AddOption(app, "--focus", "PATTERN", "Only samples in or under a function with this in its name",
            Onto(filter.focus));
  AddOption(app, "--hide", "PATTERN", "Give the time of such functions to their callers",
            Onto(filter.hidden));
  AddOption(app, "--frames", "KINDS",
            "Keep only script, native or kernel frames, as in script,kernel, or all of them",
            [&filter](const std::string& text) { return AddFrameKinds(text, filter.frames); });
  app.callback([&filter] {
    if (filter.to_ns && *filter.to_ns <= filter.from_ns.value_or(0)) {
      throw CLI::ValidationError("--to must be later than --from, which is 0 unless given");
    }
  });
}

void AddOutputs(CLI::App& app, std::vector<std::string>& outputs, ExportOptions& options) {
  AddOption(app, "-o,--output", "FILE",
            "Write this file; repeatable. Its extension gives the format: " + DescribeFormats(),
            Onto(outputs));
  app.add_flag("--per-thread", options.per_thread,
               "In a trace, a track for each thread, not each isolate");
  app.add_flag("--fleet-labels", options.fleet_labels,
               "In a pprof file, only the labels that a store such as Pyroscope can bear");
}

void AddOptions(CLI::App& app, const std::vector<ValueOption>& options) {
  for (const ValueOption& option : options)
    AddOption(app, option.names, option.value, option.help, option.set);
}

void AddDebugOptions(CLI::App& app, DebugSources& debug) {
  AddOption(app, "--debug-dir", "DIR",
            "Name what lacks a name from the debug files in this folder; repeatable",
            Onto(debug.folders));
  app.add_flag("--debuginfod", debug.debuginfod, "The same from the servers in DEBUGINFOD_URLS");
}

void AddTargetOptions(CLI::App& app, RecordArguments& record) {
  app.add_flag("-a,--all", record.sampling.scope.all, "Record every process, and those to come");
  AddOptions(app, TargetValueOptions(record));
  app.add_flag("--children", record.children,
               "With -p, also the processes that they have already started");
  app.add_flag("--registered-only", record.sampling.registered_only,
               "Sample only the threads that a VM has registered");
  app.add_flag_callback(
      "--no-wakers", [&record] { record.sampling.finds_wakers = false; },
      "In wall mode, do not record who ends each wait");
  CLI::Option* all_flags = app.add_flag(
      "--runtime-flags", record.runtime_flags,
      "Make any Node, Dart or Java that the command starts log its code, through variables");
  app.add_flag("--no-runtime-flags", record.no_runtime_flags,
               "Add no options to the Node, Dart or Java that the command starts")
      ->excludes(all_flags);
  app.add_flag("--stay-root", record.stay_root,
               "Under sudo, run the command as root, not as the user who called");
}

void AddRecordOptions(CLI::App& app, RecordArguments& record) {
  AddTargetOptions(app, record);
  AddOutputs(app, record.outputs, record.export_options);
  AddOptions(app, RecordValueOptions(record));
  AddOption(app, "--merge-trace", "FILE",
            "At the end, take in this Chrome trace, whose times are CLOCK_MONOTONIC; repeatable",
            Onto(record.traces));
  app.add_flag("-q,--quiet", record.quiet, "No live line and no summary");
}

void AddTopOptions(CLI::App& app, TopArguments& top) {
  AddTargetOptions(app, top.record);
  AddOptions(app, TopValueOptions(top));
  AddOption(app, "-o,--output", "FILE",
            "What the key s saves, with a number added (default top.isoprof); repeatable",
            Onto(top.record.outputs));
}

void AddReportOptions(CLI::App& app, ReportArguments& report) {
  AddInputs(app, report.inputs);
  AddOption(app, "--by", "WHAT",
            "function (default), line, module, isolate, thread, process, title, cgroup, state, "
            "vm-tag, user-tag, span or waker",
            Into(report.by, GroupByValue));
  AddOption(app, "--sort", "WHICH", "By which time: self (default), or total to count callees too",
            Into(report.sort, SortByValue));
  app.add_flag("--tree", report.tree, "Show the call tree, from the roots down");
  app.add_flag("--callers", report.callers,
               "Show the tree from the leaves, or the --focus, up to their callers");
  CLI::Option* slowest =
      AddOption(app, "--slowest", "N", "List the N longest spans, with what was unusual in each",
                Into(report.slowest, SlowestValue));
  app.add_flag("--stalls", report.stalls, "List the longest runs of one script callback")
      ->excludes(slowest);
  AddOption(app, "-n,--limit", "N",
            "Show the N heaviest rows; 0 shows all (default: 25 rows, the calls of a tree that "
            "take 1% or more, and all in JSON)",
            Into(report.limit, LimitValue));
  app.add_flag("--json", report.json, "Print one JSON object");
  AddDebugOptions(app, report.debug);
  AddFilters(app, report.filter);
}

void AddComparingOptions(CLI::App& app, ComparingArguments& comparing) {
  AddOptions(app, DiffValueOptions(comparing));
  app.add_flag("--json", comparing.json, "Print one JSON object");
  AddFilters(app, comparing.filter);
}

void AddDiffOptions(CLI::App& app, DiffArguments& diff) {
  CLI::Option* first = AddInput(app, Onto(diff.before), "BEFORE");
  AddInput(app, Onto(diff.after), "AFTER");
  for (CLI::Option* side :
       {AddOption(app, "--before", "FILE...", "The recordings from before", Onto(diff.before)),
        AddOption(app, "--after", "FILE...", "Those from after", Onto(diff.after))}) {
    side->expected(1, -1)->allow_extra_args()->excludes(first);
  }
  AddComparingOptions(app, diff);
}

void AddCompareOptions(CLI::App& app, CompareArguments& compare) {
  compare.filter.skips_waits_of_shells = true;
  AddInput(app, To(compare.before), "BEFORE");
  AddInput(app, To(compare.after), "AFTER");
  AddOptions(app, CompareValueOptions(compare));
  app.add_flag("--stay-root", compare.stay_root,
               "Under sudo, run the commands as root, not as the user who called");
  AddComparingOptions(app, compare);
  // It records only time.
  app.remove_option(app.get_option("--live"));
}

void AddDoctorOptions(CLI::App& app, DoctorArguments& doctor) {
  AddOption(app, "-p,--pid", "PID[,PID]", "Also say what a recording of these would have",
            [&doctor](const std::string& text) { return AddPids(text, doctor.pids); });
  app.add_flag("--json", doctor.json, "Print one JSON object");
}

CLI::App& AddCommand(CLI::App& app, CommandLine& line, const CommandHelp& command) {
  line.commands.push_back(command);
  CLI::App& added = *app.add_subcommand(command.name);
  added.get_help_ptr()->group("Options");
  return added;
}

void DescribeOptions(const CLI::App& app, CommandHelp& command) {
  for (const CLI::Option* option : app.get_options()) {
    if (!option->nonpositional()) continue;
    command.options.push_back({CLI::detail::split(option->get_name(false, true), ','),
                               option->get_items_expected_min() > 0 ? option->get_type_name() : "",
                               option->get_description(), option->get_group()});
  }
}

CommandLine WithOptions(const CLI::App& app, CommandLine line) {
  DescribeOptions(app, line.program);
  for (CommandHelp& command : line.commands)
    DescribeOptions(*app.get_subcommand(command.name), command);
  return line;
}

std::string HelpOf(const CommandLine& line, const std::string& name) {
  for (const CommandHelp& command : line.commands) {
    if (command.name == name) return HelpText(command);
  }
  return HelpText(line.program, line.commands);
}

bool TakesNextWord(const CLI::App& app, const std::string& word) {
  const auto takes_value = [&](const std::string& name) {
    const CLI::Option* option = app.get_option_no_throw(name);
    return option && option->get_items_expected_min() > 0;
  };
  if (word.starts_with("--")) return takes_value(word);
  for (size_t at = 1; at < word.size(); ++at) {  // as in -qF 99, or -F99
    if (takes_value({'-', word[at]})) return at + 1 == word.size();
  }
  return false;
}

// Takes the command to record off the end of `words`, so that the parser never sees its flags.
std::vector<std::string> TakeCommand(const CLI::App& record, std::vector<std::string>& words) {
  size_t end = 1;
  while (end < words.size() && words[end].starts_with('-') && words[end] != "--") {
    end += TakesNextWord(record, words[end]) ? 2 : 1;
  }
  if (end >= words.size()) return {};
  const auto start = static_cast<std::ptrdiff_t>(words[end] == "--" ? end + 1 : end);
  std::vector<std::string> command(words.begin() + start, words.end());
  words.resize(end);
  return command;
}

}  // namespace

Invocation ParseArguments(std::vector<std::string> words) {
  CommandLine line{ISOPROF_VERSION,
                   {"isoprof", "A sampling profiler and timeline for programs that run isolates",
                    "isoprof COMMAND [OPTIONS]", kMainExamples}};
  CLI::App app("", line.program.name);
  app.allow_windows_style_options(false)->require_subcommand(0, 1);
  app.option_defaults()->group("Options");
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("-V,--version", "isoprof " ISOPROF_VERSION, "Print the version");

  RecordArguments record;
  CLI::App& record_app =
      AddCommand(app, line,
                 {"record", "Sample a command, running processes, a service or the machine",
                  kRecordUsage, kRecordExamples});
  AddRecordOptions(record_app, record);

  TopArguments top;
  CLI::App& top_app =
      AddCommand(app, line, {"top", "Show live where the time goes", kTopUsage, kTopExamples});
  AddTopOptions(top_app, top);

  ReportArguments report;
  AddReportOptions(AddCommand(app, line,
                              {"report", "Show where the time of a recording went",
                               "isoprof report [FILE...] [OPTIONS]\n\nFILE is profile.isoprof "
                               "unless given. Several are read as one recording.",
                               kReportExamples}),
                   report);

  ExportArguments exported;
  CLI::App& export_app =
      AddCommand(app, line,
                 {"export", "Write a recording, or part of it, in another format",
                  "isoprof export [FILE...] -o OUT [OPTIONS]\n\nFILE is profile.isoprof unless "
                  "given. Several are read as one recording.",
                  kExportExamples});
  AddInputs(export_app, exported.inputs);
  AddOutputs(export_app, exported.outputs, exported.options);
  export_app.get_option("--output")->required();
  AddDebugOptions(export_app, exported.debug);
  AddFilters(export_app, exported.filter);

  DiffArguments diff;
  AddDiffOptions(AddCommand(app, line,
                            {"diff", "Show what got slower and faster between recordings",
                             kDiffUsage, kDiffExamples}),
                 diff);

  CompareArguments compare;
  AddCompareOptions(AddCommand(app, line,
                               {"compare", "Time two commands, and show the calls that differ",
                                kCompareUsage, kCompareExamples}),
                    compare);

  DoctorArguments doctor;
  AddDoctorOptions(
      AddCommand(app, line,
                 {"doctor", "Say which backend runs here, and what a process will give",
                  "isoprof doctor [OPTIONS]", kDoctorExamples}),
      doctor);

  std::string generated;
  AddInput(AddCommand(app, line,
                      {"generate", "Print the man page, or completion for a shell",
                       "isoprof generate man|bash|zsh|fish", kGenerateExamples}),
           To(generated), "WHAT");

  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  std::string command;
  if (words.empty() || !words[0].starts_with('-')) {
    command = words.empty() ? "" : AsciiLower(words[0]);
    const auto is_it = [&](CLI::App* other) { return other->get_name() == command; };
    if (app.get_subcommands(is_it).empty()) {
      return Misuse{{(words.empty() ? "no command" : "no command '" + Printable(words[0]) + "'") +
                     ": give record, top, report, export, diff, compare, doctor or generate (see "
                     "'isoprof --help')"}};
    }
    words[0] = command;
  }
  if (command == "record") record.command = TakeCommand(record_app, words);
  if (command == "top") top.record.command = TakeCommand(top_app, words);
  // What follows a first word that is an option belongs to no command.
  if (command.empty()) words.resize(1);

  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return Answer{HelpOf(WithOptions(app, line), command)};
  } catch (const CLI::CallForVersion& version) {
    return Answer{std::string(version.what()) + "\n"};
  } catch (const CLI::ParseError& error) {
    return Misuse{{Printable(error.what()) + " (see 'isoprof " + command +
                   (command.empty() ? "--help')" : " --help')")},
                  command == "record" ? kExitRecordFailure : kExitMisuse};
  }
  if (command == "record") {
    const Status settled = SettleSampling(record);
    return settled.ok() ? Invocation(record) : Misuse{settled.error(), kExitRecordFailure};
  }
  if (command == "top") {
    Status settled = SettleSampling(top.record);
    if (settled.ok()) settled = CheckTargets(top.record, command);
    return settled.ok() ? Invocation(top) : Misuse{settled.error()};
  }
  if (command == "report") {
    const bool has_other_rows =
        report.by != GroupBy::kFunction && (report.stalls || report.by != GroupBy::kSpan);
    if (!has_other_rows || (!report.slowest && !report.stalls)) return report;
    return Misuse{{"--slowest and --stalls have rows of their own, so leave --by out"}};
  }
  if (command == "export") return exported;
  if (command == "diff") {
    const Status sides = CheckSides(diff);
    if (sides.ok()) return diff;
    return Misuse{{sides.error().message + " (see 'isoprof diff --help')"}};
  }
  if (command == "compare") {
    if (!Trim(compare.before).empty() && !Trim(compare.after).empty()) return compare;
    return Misuse{{"compare needs two commands, each in quotes (see 'isoprof compare --help')"}};
  }
  if (command == "generate") {
    const Result<std::string> text = GenerateFile(generated, WithOptions(app, line));
    return text.ok() ? Invocation(Answer{*text}) : Misuse{text.error()};
  }
  if (command == "doctor") return doctor;
  return Misuse{{"the command comes first (see 'isoprof --help')"}};
}

}  // namespace isoprof
