#include "cli/values/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <span>
#include <string>

#include "base/text.h"
#include "base/units.h"
#include "cli/top/sheet.h"
#include "cli/values/events.h"
#include "profile/diff/diff.h"
#include "profile/spans/slowest.h"

namespace isoprof {
namespace {

// In the order of their enums.
constexpr std::string_view kBackends[] = {"auto", "bpf", "fallback"};
constexpr std::string_view kModes[] = {"cpu", "wall"};
constexpr std::string_view kSorts[] = {"self", "total"};
constexpr std::string_view kFrameKinds[] = {"script", "native", "kernel", "all"};

constexpr uint32_t kLargestNumber = std::numeric_limits<int32_t>::max();

Error Refuse(std::string_view text, std::string_view why) {
  return Error{fmt::format("'{}' {}", Printable(text), why)};
}

Result<uint32_t> Number(std::string_view typed, uint32_t least, uint32_t most,
                        std::string_view otherwise) {
  const std::string_view text = Trim(typed);
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
    return Refuse(typed, otherwise);
  }
  return value;
}

template <typename Enum>
Result<Enum> Choice(std::string_view typed, std::span<const std::string_view> names) {
  std::string text = AsciiLower(Trim(typed));
  std::replace(text.begin(), text.end(), '_', '-');
  std::string list;
  for (size_t index = 0; index < names.size(); ++index) {
    if (text == names[index]) return static_cast<Enum>(index);
    list += fmt::format("{}{}", index ? ", " : "", names[index]);
  }
  return Refuse(typed, "is not one of " + list);
}

template <typename Enum>
Result<std::vector<Enum>> Choices(std::string_view typed, std::span<const std::string_view> names) {
  std::vector<std::string_view> pieces = Split(typed, ", \t\r\n");
  if (pieces.empty()) pieces.push_back(typed);
  std::vector<Enum> chosen;
  for (const std::string_view piece : pieces) {
    ISOPROF_ASSIGN(chosen.emplace_back(), Choice<Enum>(piece, names));
  }
  return chosen;
}

Result<size_t> RunCount(std::string_view text, uint32_t least) {
  ISOPROF_ASSIGN(const size_t runs, Number(text, least, kMostRunsOfSide,
                                           fmt::format("is not a number of runs from {} to {}",
                                                       least, kMostRunsOfSide)));
  return runs;
}

}  // namespace

Result<uint32_t> RateValue(std::string_view text) {
  ISOPROF_ASSIGN(const int64_t rate, ParseRate(text));
  if (rate < 1 || rate > kMaxRateHz) {
    return Refuse(text, fmt::format("is out of range: give 1 to {} samples a second", kMaxRateHz));
  }
  return static_cast<uint32_t>(rate);
}

Result<int64_t> DurationValue(std::string_view text) {
  ISOPROF_ASSIGN(const int64_t duration_ns, ParseDuration(text));
  if (duration_ns == 0)
    return Refuse(text, "is no time: leave the option out to record to the end");
  return duration_ns;
}

Result<int64_t> PeriodValue(std::string_view text) {
  ISOPROF_ASSIGN(const int64_t period_ns, ParseDuration(text));
  if (period_ns < 100 * kMillisecond || period_ns > 7 * 24 * 3600 * kSecond)
    return Error{"'" + Printable(text) + "' is out of range: give 100ms to 168h"};
  return period_ns;
}

Result<uint32_t> DepthValue(std::string_view text) {
  return Number(text, 1, kMaxDepthLimit,
                fmt::format("is not a number of frames from 1 to {}", kMaxDepthLimit));
}

Result<size_t> BufferSizeValue(std::string_view text) {
  ISOPROF_ASSIGN(const int64_t size, ParseSize(text));
  if (size < int64_t{kMinBufferSize} || size > int64_t{kMaxBufferSize}) {
    return Refuse(text, fmt::format("is out of range: give {}K to {}G", kMinBufferSize >> 10,
                                    kMaxBufferSize >> 30));
  }
  return static_cast<size_t>(size);
}

Result<size_t> KeptFilesValue(std::string_view text) {
  constexpr uint32_t kMost = 1'000'000;
  ISOPROF_ASSIGN(
      const size_t count,
      Number(text, 1, kMost, fmt::format("is not a number of files from 1 to {}", kMost)));
  return count;
}

Result<size_t> LimitValue(std::string_view text) {
  ISOPROF_ASSIGN(const size_t limit,
                 Number(text, 0, kLargestNumber, "is not a number of rows; 0 means all"));
  return limit;
}

Result<size_t> RunsValue(std::string_view text) { return RunCount(text, 1); }
Result<size_t> WarmupValue(std::string_view text) { return RunCount(text, 0); }

Result<BackendChoice> BackendValue(std::string_view text) {
  return Choice<BackendChoice>(text, kBackends);
}

Result<Mode> ModeValue(std::string_view text) { return Choice<Mode>(text, kModes); }

Result<std::string_view> EventValue(std::string_view text) {
  ISOPROF_ASSIGN(const size_t at, Choice<size_t>(text, EventNames()));
  return EventNames()[at];
}

Result<GroupBy> GroupByValue(std::string_view text) { return Choice<GroupBy>(text, kGroupByNames); }

Result<GroupBy> TopGroupValue(std::string_view text) {
  std::string_view names[std::size(kTopGroups)];
  std::ranges::transform(kTopGroups, names, GroupByName);
  ISOPROF_ASSIGN(const size_t at, Choice<size_t>(text, names));
  return kTopGroups[at];
}

Result<SortBy> SortByValue(std::string_view text) { return Choice<SortBy>(text, kSorts); }

Result<size_t> SlowestValue(std::string_view text) {
  ISOPROF_ASSIGN(const size_t count,
                 Number(text, 1, kMostSlowest,
                        fmt::format("is not a number of spans from 1 to {}", kMostSlowest)));
  return count;
}

Status AddFrameKinds(std::string_view text, std::optional<FrameKinds>& kinds) {
  ISOPROF_ASSIGN(const auto chosen, Choices<size_t>(text, kFrameKinds));
  if (!kinds) kinds = {false, false, false};
  for (const size_t at : chosen) {
    const std::string_view kind = kFrameKinds[at];
    kinds->script |= kind == "script" || kind == "all";
    kinds->native |= kind == "native" || kind == "all";
    kinds->kernel |= kind == "kernel" || kind == "all";
  }
  return {};
}

Status AddStates(std::string_view text, std::vector<Activity>& states) {
  ISOPROF_ASSIGN(const auto chosen, Choices<Activity>(text, kActivityNames));
  states.insert(states.end(), chosen.begin(), chosen.end());
  return {};
}

Status AddPids(std::string_view text, std::vector<uint32_t>& pids) {
  const std::vector<std::string_view> pieces = Split(text, ", \t\r\n");
  if (pieces.empty()) return Refuse(text, "holds no process id");
  for (const std::string_view piece : pieces) {
    ISOPROF_ASSIGN(const uint32_t pid, Number(piece, 1, kLargestNumber,
                                              "is not a process id: give numbers, as in 812,907"));
    if (std::find(pids.begin(), pids.end(), pid) == pids.end()) pids.push_back(pid);
  }
  return {};
}

std::span<const std::string_view> ChoicesOf(std::string_view option) {
  if (option == "--backend") return kBackends;
  if (option == "--event") return EventNames();
  if (option == "--mode") return kModes;
  if (option == "--by") return kGroupByNames;
  if (option == "--sort") return kSorts;
  if (option == "--frames") return kFrameKinds;
  if (option == "--state") return kActivityNames;
  return {};
}

}  // namespace isoprof
