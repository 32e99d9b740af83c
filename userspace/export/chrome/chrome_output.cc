#include "export/chrome/chrome_output.h"

#include "base/units.h"
#include "report/json.h"

namespace isoprof {

void AppendChromeTime(std::string& out, int64_t time_ns) {
  static constexpr std::string_view kEighths[] = {"",   ".125", ".25", ".375",
                                                  ".5", ".625", ".75", ".875"};
  out += std::to_string(time_ns / kMicrosecond);
  out += kEighths[time_ns % kMicrosecond / kChromeStepNs];
}

ChromeOutput::ChromeOutput(ByteSink& sink, int64_t origin_ns) : out_(sink), origin_ns_(origin_ns) {
  out_.Next() += R"({"traceEvents":[)";
}

std::string& ChromeOutput::BeginEvent(char phase, std::string_view category, std::string_view name,
                                      const Track& track, int64_t time_ns) {
  std::string& out = out_.Next();
  out += events_++ == 0 ? "\n" : ",\n";
  AppendJsonString(out += R"({"name":)", name);
  out.append(R"(,"ph":")") += phase;
  AppendJsonString(out += R"(","cat":)", category);
  AppendJsonInteger(out += R"(,"pid":)", track.pid);
  AppendJsonInteger(out += R"(,"tid":)", track.tid);
  AppendChromeTime(out += R"(,"ts":)", time_ns);
  return out;
}

Status ChromeOutput::Finish(std::string_view other_data) {
  out_.Next().append("\n],\"otherData\":").append(other_data) += "}\n";
  return out_.Finish();
}

}  // namespace isoprof
