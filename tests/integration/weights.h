// Reads reports whose keys the harness does not know, as those of bytes and of wakers.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/integration/harness.h"

namespace isoprof::test {

constexpr double kMb = 1 << 20;

inline nlohmann::json ReportJson(const std::string& recording, const Words& options = {}) {
  return nlohmann::json::parse(
      MustRun(Words{Isoprof(), "report", recording, "--json", "-n0"} + options).out);
}

// The sum of `key` in the rows whose `column` matches.
inline double SumOf(const nlohmann::json& report, const std::string& key,
                    const std::string& pattern, const std::string& column = "name") {
  double sum = 0;
  for (const nlohmann::json& row : report.at("rows")) {
    if (Matches(row.value(column, ""), pattern)) sum += row.at(key).get<double>();
  }
  return sum;
}

// Of the time blocked in `function`, the share that `thread` ended from within `releaser`.
inline double ShareOfWaker(const std::string& recording, const std::string& function,
                           const std::string& thread, const std::string& releaser) {
  const nlohmann::json report = ReportJson(recording, {"--by", "waker", "--focus", function});
  double right_s = 0;
  for (const nlohmann::json& row : report.at("rows")) {
    const FoldedStack stack{row.value("stack", Words())};
    if (row.at("name") == thread && stack.Has(releaser)) right_s += row.at("self_s").get<double>();
  }
  return right_s / SumOf(report, "self_s", "*");
}

}  // namespace isoprof::test
