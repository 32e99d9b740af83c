#include <string>

#include "backends/ebpf/diagnosis.h"
#include "backends/fallback.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/record_command.h"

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

// Returns whether the backend runs.
bool Describe(const std::string& backend, const std::vector<Finding>& findings, std::string& text) {
  text += "The " + backend + " backend\n";
  bool runs = true;
  for (const Finding& finding : findings) {
    text += Rows(Label(finding.level), finding.what) + Rows("  cure", finding.cure);
    runs &= finding.level != Finding::Level::kObstacle;
  }
  text += "\n";
  return runs;
}

}  // namespace

int RunDoctor() {
  std::string text;
  const bool bpf = Describe("bpf", DiagnoseBpf(), text);
  const bool fallback = Describe("fallback", DiagnoseFallback(), text);
  text += bpf        ? "`isoprof record` will use the bpf backend.\n"
          : fallback ? "`isoprof record` will use the fallback backend.\n"
                     : "No backend can run here until its obstacles are cured.\n";
  if (const int code = PrintResult(text); code != 0) return code;
  return bpf || fallback ? 0 : kExitFailure;
}

}  // namespace isoprof
