// The part of the harness that makes recordings, and reads their folded stacks and reports.
#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

#include "tests/integration/harness.h"

namespace isoprof::test {

bool Matches(std::string_view text, std::string_view pattern) {
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return text == pattern;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  for (size_t at = star; at <= text.size(); ++at) {
    if (Matches(text.substr(at), pattern.substr(star + 1))) return true;
  }
  return false;
}

size_t FoldedStack::Count(std::string_view pattern) const {
  return std::count_if(frames.begin(), frames.end(),
                       [&](const std::string& frame) { return Matches(frame, pattern); });
}

bool FoldedStack::HasCalls(const Words& patterns) const {
  return std::search(frames.begin(), frames.end(), patterns.begin(), patterns.end(), Matches) !=
         frames.end();
}

Words FoldedStack::UserFrames() const {
  Words user = frames;
  std::erase_if(user, [](const std::string& frame) { return frame.ends_with("_[k]"); });
  return user;
}

Folded Folded::Where(const std::function<bool(const FoldedStack&)>& keep) const {
  Folded kept;
  std::copy_if(stacks.begin(), stacks.end(), std::back_inserter(kept.stacks), keep);
  return kept;
}

Folded Folded::With(std::string_view pattern) const {
  return Where([&](const FoldedStack& stack) { return stack.Has(pattern); });
}

double Folded::Seconds() const {
  double sum = 0;
  for (const FoldedStack& stack : stacks) sum += stack.seconds;
  return sum;
}

double Folded::Share(const std::function<bool(const FoldedStack&)>& test) const {
  Need(Seconds() > 0, "there are no such samples");
  return Where(test).Seconds() / Seconds();
}

double Folded::Share(std::string_view pattern) const {
  return Share([&](const FoldedStack& stack) { return stack.Has(pattern); });
}

std::string Folded::Heaviest() const {
  std::multimap<double, const FoldedStack*, std::greater<>> sorted;
  for (const FoldedStack& stack : stacks) sorted.emplace(stack.seconds, &stack);
  std::string text;
  int left = 8;
  for (const auto& [seconds, stack] : sorted) {
    if (left-- == 0) break;
    std::string line = std::to_string(seconds) + " s";
    for (const std::string& frame : stack->frames) line += " " + frame;
    if (line.size() > 600) line.replace(300, line.size() - 600, " ... ");
    text += line + "\n";
  }
  return text;
}

Folded ReadFolded(const std::string& path) {
  Folded folded;
  std::istringstream lines(ReadFile(path));
  for (std::string line; std::getline(lines, line);) {
    const size_t space = line.rfind(' ');
    if (space == std::string::npos || line.find_last_not_of("0123456789") != space)
      throw std::runtime_error("a folded line does not end in a whole weight: " + line);
    FoldedStack& stack = folded.stacks.emplace_back();
    stack.seconds = std::stod(line.substr(space)) / 1e6;
    std::istringstream frames(line.substr(0, space));
    for (std::string frame; std::getline(frames, frame, ';');) stack.frames.push_back(frame);
  }
  return folded;
}

ReportRow Report::Sum(std::string_view pattern) const {
  ReportRow sum{std::string(pattern)};
  for (const ReportRow& row : rows) {
    if (!Matches(row.name, pattern)) continue;
    sum.self_s += row.self_s;
    sum.total_s += row.total_s;
    sum.idle_s += row.idle_s;
  }
  return sum;
}

Report ReadReport(const std::string& recording, const Words& options) {
  const auto json =
      nlohmann::json::parse(MustRun(Words{Isoprof(), "report", recording, "--json"} + options).out);
  Report report{json.at("backend"), json.at("mode"), json.at("rate_hz"),  json.at("duration_s"),
                json.at("samples"), json.at("lost"), json.at("truncated")};
  report.taken = json.at("tallies").value("samples.taken", uint64_t{0});
  for (const auto& row : json.at("rows")) {
    report.rows.push_back(
        {row.at("name"), row.at("self_s"), row.at("total_s"), row.value("idle_s", 0.0)});
  }
  return report;
}

Recorded::Recorded(const Words& command, const Words& options, const RunOptions& run) {
  const Words record = {Isoprof(), "record", "-o", recording, "-o", dir / "profile.folded"};
  outcome = MustRun(record + options + Words{"--"} + command, run);
  folded = ReadFolded(dir / "profile.folded");
}

Attached::Attached(const Process& target, const Words& options)
    : recorder(Words{Isoprof(), "record", "-o", recording, "-p", std::to_string(target.pid())} +
               options) {
  EXPECT_TRUE(WaitUntil([&] { return !recorder.Running() || SamplesOnDisk() > 0; }));
  EXPECT_TRUE(recorder.Running()) << recorder.err();
}

// While it is being written, the file may not have its first chunk yet.
uint64_t Attached::SamplesOnDisk() const {
  if (RunCommand({Isoprof(), "report", partial}).code != 0) return 0;
  return ReadReport(partial).samples;
}

Outcome Attached::Stop() {
  recorder.Signal(SIGINT);
  return recorder.Wait();
}

}  // namespace isoprof::test
