#include "report/heading.h"

#include <fmt/format.h>

#include "base/units.h"

namespace isoprof {

std::string FilterText(const Filter& filter) {
  std::string text;
  const auto add = [&](std::string_view part) { text.append(text.empty() ? "" : "; ") += part; };
  const auto add_names = [&](std::string part, const std::vector<std::string>& names) {
    for (size_t at = 0; at < names.size(); ++at) part += (at ? " or " : " ") + names[at];
    if (!names.empty()) add(part);
  };
  add_names("isolate", filter.isolates);
  add_names("thread", filter.threads);
  add_names("VM tag", filter.vm_tags);
  add_names("user tag", filter.user_tags);
  add_names("process", filter.processes);
  add_names("cgroup", filter.cgroups);
  add_names("title", filter.titles);
  add_names("span", filter.spans);
  std::vector<std::string> states;
  for (const Activity state : filter.states)
    states.emplace_back(kActivityNames[static_cast<size_t>(state)]);
  add_names("state", states);
  if (filter.live) add("what is still live");
  add_names("stacks with", filter.focus);
  add_names("no frames of", filter.hidden);
  if (const FrameKinds kinds = filter.frames.value_or(FrameKinds()); kinds != FrameKinds()) {
    std::vector<std::string> names;
    if (kinds.script) names.emplace_back("script");
    if (kinds.native) names.emplace_back("native");
    if (kinds.kernel) names.emplace_back("kernel");
    add_names("frames of kind", names);
  }
  if (filter.from_ns) add("from " + FormatDuration(*filter.from_ns));
  if (filter.to_ns) add("to " + FormatDuration(*filter.to_ns));
  return text;
}

std::string MethodText(const RunInfo& info) {
  if (info.backend.empty()) return {};
  if (!info.measure.is_time()) return info.backend + " backend, " + info.measure.Describe();
  return fmt::format("{} backend, {} mode, {} Hz", info.backend,
                     info.mode == Mode::kWall ? "wall" : "cpu", FormatCount(info.rate_hz));
}

std::vector<std::pair<std::string, std::string>> MemoryLines(const Profile& profile,
                                                             const MemoryFacts& memory) {
  const Measure& measure = profile.info().measure;
  std::vector<std::pair<std::string, std::string>> lines;
  if (memory.resident.is_known()) lines.emplace_back("Resident", memory.resident.Describe());
  if (!memory.disagreement.empty()) lines.emplace_back("Note", memory.disagreement);
  if (measure.event == kFaultsEvent && memory.disagreement.empty()) {
    lines.emplace_back("Note",
                       "A row is the code that first needed new memory. If that freed it again, "
                       "what keeps it may be the code that ran next.");
  }
  if (!memory.live || profile.filter().live || profile.totals().samples == 0) return lines;
  const auto& [at_end, at_peak, peak_ns] = *memory.live;
  std::string text = measure.Format(at_end) + " at the end";
  if (at_end == profile.totals().weight) {
    text += ", since the VM told of no sampled block being freed";
  } else if (at_peak > at_end) {
    text +=
        fmt::format(", and {} at the peak, which --live --to {}us shows", measure.Format(at_peak),
                    (peak_ns - profile.origin_ns() + kMicrosecond - 1) / kMicrosecond);
  }
  lines.emplace_back("Live", text);
  return lines;
}

std::vector<std::string> FirstNotes(const std::vector<std::string>& notes) {
  constexpr size_t kShown = 10;
  if (notes.size() <= kShown + 1) return notes;
  std::vector<std::string> first(notes.begin(), notes.begin() + kShown);
  first.push_back(FormatCount(notes.size() - kShown) +
                  " more notes are not shown; `isoprof report --json` gives them all.");
  return first;
}

}  // namespace isoprof
