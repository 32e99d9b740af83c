#include "cli/arguments/arguments.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "base/units.h"

namespace isoprof {
namespace {

using Words = std::vector<std::string>;

template <typename Kind>
Kind Parse(const Words& words) {
  const Invocation invocation = ParseArguments(words);
  if (const Kind* kind = std::get_if<Kind>(&invocation)) return *kind;
  const Misuse* misuse = std::get_if<Misuse>(&invocation);
  ADD_FAILURE() << testing::PrintToString(words) << (misuse ? misuse->error.message : " is taken");
  return {};
}

TEST(Arguments, RecordTakesValuesInAnyCase) {
  const auto record =
      Parse<RecordArguments>({"record", "-F", "4KHz", "-d", " 1.5S", "--backend=BPF", "--max-depth",
                              "65536", "--buffer-size", "16m", "-o", "a.json", "-ob.isoprof", "-q",
                              "--stay-root", "--per-thread", "-p", "7, 8\n7", "-p9"});
  EXPECT_EQ(record.sampling.rate_hz, 4000U);
  EXPECT_EQ(record.duration_ns, 1500 * kMillisecond);
  EXPECT_EQ(record.sampling.backend, BackendChoice::kBpf);
  EXPECT_EQ(record.sampling.max_depth, 65536U);
  EXPECT_EQ(record.sampling.buffer_size, size_t{16} << 20);
  EXPECT_EQ(record.outputs, (Words{"a.json", "b.isoprof"}));
  EXPECT_EQ(record.pids, (std::vector<uint32_t>{7, 8, 9}));
  EXPECT_TRUE(record.quiet && record.stay_root && record.export_options.per_thread);
  EXPECT_TRUE(record.command.empty());
}

TEST(Arguments, TheRecordedCommandKeepsAllItsWords) {
  const Words command = {"report", "-F", "5", "--help", "--", "[a,b]", "", "-o"};
  for (Words words : std::vector<Words>{{"record", "-qF", "99"},
                                        {"record", "-F99", "--"},
                                        {"record", "--rate=99", "-q"},
                                        {"record", "-F", "5", "--rate", "99"}}) {
    words.insert(words.end(), command.begin(), command.end());
    const auto record = Parse<RecordArguments>(words);
    EXPECT_EQ(record.command, command);
    EXPECT_EQ(record.sampling.rate_hz, 99U);
    EXPECT_TRUE(record.outputs.empty());
  }
}

TEST(Arguments, ReportHasDefaultsAndRepeatableFilters) {
  const auto plain = Parse<ReportArguments>({"report"});
  EXPECT_EQ(plain.inputs, Words{"profile.isoprof"});
  EXPECT_FALSE(plain.limit);

  const auto report = Parse<ReportArguments>({"Report", "--isolate", "[a,b]", "export", "--isolate",
                                              "B", "--by", "VM_Tag", "--tree", "--json", "--limit",
                                              "0", "--from", "1s", "--to", "2s", "--thread", "7"});
  EXPECT_EQ(report.inputs, Words{"export"});
  EXPECT_EQ(report.filter.isolates, (Words{"[a,b]", "B"}));
  EXPECT_EQ(report.filter.threads, Words{"7"});
  EXPECT_EQ(report.filter.from_ns, kSecond);
  EXPECT_EQ(report.filter.to_ns, 2 * kSecond);
  EXPECT_EQ(report.by, GroupBy::kVmTag);
  EXPECT_EQ(report.limit, 0U);
  EXPECT_TRUE(report.tree && report.json);
}

TEST(Arguments, KindsOfFramesAndStatesAreLists) {
  const auto report = Parse<ReportArguments>({"report", "--frames", " Script, KERNEL", "--state",
                                              "blocked,Idle", "a", "--sort", "Total", "b"});
  EXPECT_EQ(report.filter.frames, FrameKinds{.native = false});
  EXPECT_EQ(report.filter.states, (std::vector{Activity::kBlocked, Activity::kIdle}));
  EXPECT_EQ(report.sort, SortBy::kTotal);
  EXPECT_EQ(report.inputs, (Words{"a", "b"}));
}

TEST(Arguments, ExportTakesItsFileAnywhere) {
  const auto exported =
      Parse<ExportArguments>({"export", "-o", "a.json", "in", "-o", "b.folded", "more"});
  EXPECT_EQ(exported.inputs, (Words{"in", "more"}));
  EXPECT_EQ(exported.outputs, (Words{"a.json", "b.folded"}));
}

TEST(Arguments, MisuseIsOneLineWithItsCauseAndCode) {
  struct Case {
    Words words;
    int exit_code;
    std::string cause;
  };
  const std::vector<Case> cases = {
      {{}, 2, "no command"},
      {{"reprot\n"}, 2, "'reprot\\n'"},
      {{"-q", "record", "true"}, 2, "-q"},
      {{"doctor", "now"}, 2, "now"},
      {{"record", "--fast", "true"}, 125, "--fast"},
      {{"record", "-F"}, 125, "--rate"},
      {{"record", "-F", "0", "true"}, 125, "1 to 100000"},
      {{"record", "-F", "100001", "true"}, 125, "1 to 100000"},
      {{"record", "-F", "-5", "true"}, 125, "'-5' is not a rate"},
      {{"record", "-d", "10", "true"}, 125, "a number and a unit"},
      {{"record", "-d", "0s", "true"}, 125, "--duration"},
      {{"record", "-p", "7,x"}, 125, "'x' is not a process id"},
      {{"record", "-p", "4294967297"}, 125, "not a process id"},
      {{"record", "-p", ","}, 125, "no process id"},
      {{"record", "--max-depth", "65537", "true"}, 125, "1 to 65536"},
      {{"record", "--buffer-size", "1k", "true"}, 125, "16K to 1G"},
      {{"record", "--backend", "perf", "true"}, 125, "auto, bpf, fallback"},
      {{"report", "--by", "file"}, 2, "function, line"},
      {{"report", "--limit", "-1"}, 2, "--limit"},
      {{"report", "--from", "2s", "--to", "1s"}, 2, "later than --from"},
      {{"top", "--by", "line"},
       2,
       "'line' is not one of function, isolate, process, thread, cgroup, title"},
      {{"report", "--frames", "script,js"}, 2, "'js' is not one of script, native, kernel, all"},
      {{"report", "--state", " "}, 2, "running, blocked"},
      {{"report", "--slowest", "0"}, 2, "from 1 to 1000"},
      {{"report", "--slowest", "1", "--stalls"}, 2, "excludes"},
      {{"report", "--stalls", "--by", "line"}, 2, "leave --by out"},
      {{"export", "in"}, 2, "--output"}};
  for (const Case& each : cases) {
    const auto misuse = Parse<Misuse>(each.words);
    const std::string& message = misuse.error.message;
    EXPECT_EQ(misuse.exit_code, each.exit_code) << message;
    EXPECT_NE(message.find(each.cause), std::string::npos) << message;
    EXPECT_EQ(message.find('\n'), std::string::npos) << message;
  }
}

TEST(Arguments, HelpKeepsItsLayout) {
  EXPECT_EQ(Parse<Answer>({"doctor", "--help"}).text,
            R"(Say which backend runs here, and what a process will give

Usage: isoprof doctor [OPTIONS]

Options:
  -h, --help            Print this help
  -p, --pid PID[,PID]   Also say what a recording of these would have
  --json                Print one JSON object

Examples:
  isoprof doctor               what works for this user
  sudo isoprof doctor          what works for root
  sudo isoprof doctor -p 812   what can be read of the runtime in process 812
)");
}

TEST(Arguments, EachHelpHasExamplesAndFitsEightyColumns) {
  for (const std::string command : {"record", "report", "export", "doctor"}) {
    const std::string help = Parse<Answer>({command, "--help"}).text;
    EXPECT_NE(help.find("isoprof " + command, help.find("Examples:")), std::string::npos) << help;
    for (const std::string_view line : Split(help, "\n")) EXPECT_LE(line.size(), 80U) << line;
    EXPECT_EQ(Parse<Answer>({"help", command}).text, help);
  }
  EXPECT_NE(Parse<Answer>({"-h"}).text.find("Examples:"), std::string::npos);
  EXPECT_TRUE(Parse<Answer>({"--version"}).text.starts_with("isoprof "));
}

}  // namespace
}  // namespace isoprof
