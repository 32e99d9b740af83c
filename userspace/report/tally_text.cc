#include "report/tally_text.h"

#include <algorithm>

#include "base/units.h"
#include "in_target/region/tallies.h"

namespace isoprof {
namespace {

std::string Quota(uint64_t most, const char* what) {
  return "the limit is " + FormatCount(most) + " " + what;
}

std::string Meaning(std::string_view name) {
  switch (std::find(kRegionTallyNames.begin(), kRegionTallyNames.end(), name) -
          kRegionTallyNames.begin()) {
    case ISOPROF_TALLY_NULL_ARGUMENT:
      return "the VM passed a null or zero argument";
    case ISOPROF_TALLY_STALE_HANDLE:
      return "the VM used a handle or code that is gone";
    case ISOPROF_TALLY_UNBALANCED_CALL:
      return "the VM ended what it had not begun";
    case ISOPROF_TALLY_TEXT_CUT:
      return "a name or string was too long";
    case ISOPROF_TALLY_NAMES_FULL:
      return "give one-off names as text";
    case ISOPROF_TALLY_THREADS_FULL:
      return Quota(ISOPROF_MAX_SLOTS, "threads at once");
    case ISOPROF_TALLY_ISOLATES_FULL:
      return Quota(ISOPROF_MAX_ISOLATES - 1, "isolates at once");
    case ISOPROF_TALLY_CODE_FULL:
      return Quota(ISOPROF_MAX_CODE, "functions at once");
    case ISOPROF_TALLY_STREAMS_FULL:
      return Quota(ISOPROF_MAX_STREAMS - 2, "streams");
    case ISOPROF_TALLY_FRAMES_FULL:
      return Quota(ISOPROF_MAX_INTERPRETER_FRAMES, "frames a thread");
    case ISOPROF_TALLY_OPEN_SPANS_FULL:
      return Quota(ISOPROF_MAX_OPEN_SPANS, "a thread");
    case ISOPROF_TALLY_SCOPES_FULL:
      return "isolates were entered and not exited";
    case ISOPROF_TALLY_ARGUMENTS_FULL:
      return "an event's arguments did not fit";
    case ISOPROF_TALLY_OUT_OF_MEMORY:
      return "calls failed for lack of memory";
    case ISOPROF_TALLY_BRIEF_NAMES_FULL:
      return "release each name from isoprof_intern_brief";
    case ISOPROF_TALLY_LIVE_BLOCKS_FULL:
      return "these samples stay live even if freed; raise --period";
    case ISOPROF_TALLY_FREE_LOST:
      return "these samples stay live though freed; raise --buffer-size or --period";
    default:
      return name == "api.stale_anchor" ? "samples with a frame whose anchor had returned" : "";
  }
}

}  // namespace

std::vector<std::string> DescribeTallies(const std::map<std::string, uint64_t>& tallies) {
  std::vector<std::string> lines;
  for (const auto& [name, total] : tallies) {
    // These two count nothing that went wrong, and a summary has rows for them.
    if (total == 0 || name == "samples.taken" || name == "fallback.cost_us") continue;
    const std::string meaning = Meaning(name);
    lines.push_back(name + ": " + FormatCount(total) +
                    (meaning.empty() ? "" : " (" + meaning + ")"));
  }
  return lines;
}

}  // namespace isoprof
