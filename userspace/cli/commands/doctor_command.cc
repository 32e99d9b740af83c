#include "cli/commands/doctor_command.h"

#include <algorithm>
#include <map>
#include <string>

#include "backends/ebpf/diagnosis.h"
#include "backends/fallback.h"
#include "base/text.h"
#include "cli/shared/messages.h"
#include "recorder/examination.h"
#include "report/json_writer.h"

namespace isoprof {
namespace {

std::string_view Label(Finding::Level level) {
  if (level == Finding::Level::kObstacle) return "obstacle";
  return level == Finding::Level::kLimit ? "limit" : "ok";
}

// The label stands beside the first line of the text.
std::string Rows(std::string_view label, std::string_view text) {
  constexpr size_t kLabelWidth = 10;
  std::string rows;
  for (const std::string_view line : Split(text, "\n")) {
    std::string margin(rows.empty() ? label : "");
    margin.resize(kLabelWidth, ' ');
    rows += "  " + margin + Printable(line) + "\n";
  }
  return rows;
}

bool CanRun(const std::vector<Finding>& findings) {
  return std::ranges::count(findings, Finding::Level::kObstacle, &Finding::level) == 0;
}

struct Diagnosis {
  std::map<std::string, std::vector<Finding>> backends;
  std::string chosen;  // empty if none can run
  std::vector<Examination> processes;
};

std::string Section(const std::string& title, const std::vector<Finding>& findings) {
  std::string text = Printable(title) + "\n";
  for (const Finding& finding : findings)
    text += Rows(Label(finding.level), finding.what) + Rows("  cure", finding.cure);
  return text + "\n";
}

std::string TextOf(const Diagnosis& diagnosis) {
  std::string text;
  for (const auto& [name, findings] : diagnosis.backends)
    text += Section("The " + name + " backend", findings);
  for (const auto& [pid, name, findings] : diagnosis.processes)
    text += Section("Process " + std::to_string(pid) + " (" + name + ")", findings);
  return text + (diagnosis.chosen.empty()
                     ? "No backend can run here until its obstacles are cured.\n"
                     : "`isoprof record` will use the " + diagnosis.chosen + " backend.\n");
}

void AddFindings(JsonWriter& json, const std::vector<Finding>& findings) {
  json.Member("ok", CanRun(findings)).Key("findings").BeginList(JsonWriter::Layout::kLineEach);
  for (const Finding& finding : findings) {
    json.BeginObject().Member("level", Label(finding.level)).Member("what", finding.what);
    if (!finding.cure.empty()) json.Member("cure", finding.cure);
    json.EndObject();
  }
  json.EndList().EndObject();
}

std::string JsonOf(const Diagnosis& diagnosis) {
  constexpr auto kLineEach = JsonWriter::Layout::kLineEach;
  std::string text;
  JsonWriter json(text, JsonWriter::Style::kSpaced);
  json.BeginObject(kLineEach).Key("backend");
  diagnosis.chosen.empty() ? json.Null() : json.Value(diagnosis.chosen);
  json.Key("backends").BeginList(kLineEach);
  for (const auto& [name, findings] : diagnosis.backends)
    AddFindings(json.BeginObject(kLineEach).Member("name", name), findings);
  json.EndList().Key("processes").BeginList(kLineEach);
  for (const auto& [pid, name, findings] : diagnosis.processes)
    AddFindings(json.BeginObject(kLineEach).Member("pid", pid).Member("name", name), findings);
  json.EndList().EndObject();
  return text + "\n";
}

}  // namespace

int RunDoctor(const DoctorArguments& arguments) {
  Diagnosis diagnosis{{{"bpf", DiagnoseBpf()}, {"fallback", DiagnoseFallback()}}};
  for (const auto& [name, findings] : diagnosis.backends) {
    if (diagnosis.chosen.empty() && CanRun(findings)) diagnosis.chosen = name;
  }
  bool can_record = !diagnosis.chosen.empty();
  for (const uint32_t pid : arguments.pids) {
    Result<Examination> process = ExamineProcess(pid, diagnosis.chosen == "bpf");
    if (!process.ok()) return Fail(process.error(), kExitFailure);
    can_record = can_record && CanRun(process->findings);
    diagnosis.processes.push_back(std::move(*process));
  }
  const int code = PrintResult(arguments.json ? JsonOf(diagnosis) : TextOf(diagnosis));
  return code != 0 || can_record ? code : kExitFailure;
}

}  // namespace isoprof
