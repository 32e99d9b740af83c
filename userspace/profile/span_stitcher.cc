#include "profile/span_stitcher.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>
#include <tuple>
#include <utility>

#include "base/units.h"
#include "profile/packed_event.h"

namespace isoprof {
namespace {

// An open span is read shortly before its file ends.
constexpr int64_t kWidestSeamNs = kSecond / 2;

}  // namespace

void SpanStitcher::Add(const Event& span) {
  const bool is_earliest = earliest_.empty() || span.time_ns <= earliest_.front().begin_ns;
  if (!is_earliest && !span.unfinished) return out_.OnEvent(span);
  if (!earliest_.empty() && span.time_ns < earliest_.front().begin_ns) {
    for (Part& part : std::exchange(earliest_, {})) {
      if (UnpackEvent(part.packed, arguments_).unfinished) {
        parts_.push_back(std::move(part));
      } else {
        Send(part);
      }
    }
  }
  Part part{span.time_ns, span.time_ns + span.duration_ns, file_};
  PackEvent(part.packed, span);
  (is_earliest ? earliest_ : parts_).push_back(std::move(part));
}

void SpanStitcher::EndFile() {
  for (Part& part : std::exchange(earliest_, {})) {
    part.is_earliest = true;
    parts_.push_back(std::move(part));
  }
  ++file_;
}

void SpanStitcher::Finish() {
  std::ranges::stable_sort(parts_, [](const Part& a, const Part& b) {
    return std::tie(a.begin_ns, b.end_ns) < std::tie(b.begin_ns, a.end_ns);
  });
  // The unfinished ones by thread, isolate and name, the outermost first.
  std::map<std::tuple<ThreadId, IsolateId, StringId, std::string>, std::deque<Part>> open;
  for (Part& part : parts_) {
    const Event span = UnpackEvent(part.packed, arguments_);
    std::deque<Part>& nested = open[{span.thread, span.isolate, span.name, std::string(span.text)}];
    const auto first = std::ranges::find_if(nested, [&](const Part& earlier) {
      return part.is_earliest && earlier.file != part.file &&
             std::abs(part.begin_ns - earlier.end_ns) <= kWidestSeamNs;
    });
    if (first != nested.end()) {
      part.begin_ns = first->begin_ns;
      nested.erase(first);
    }
    if (span.unfinished) {
      nested.push_back(std::move(part));
    } else {
      Send(part);
    }
  }
  for (const auto& [key, nested] : open) {
    for (const Part& part : nested) Send(part);
  }
}

void SpanStitcher::Send(const Part& part) {
  Event span = UnpackEvent(part.packed, arguments_);
  span.time_ns = part.begin_ns;
  span.duration_ns = part.end_ns - part.begin_ns;
  out_.OnEvent(span);
}

}  // namespace isoprof
