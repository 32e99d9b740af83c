// Numbers the pairs of a thread and an isolate that a page's samples, spans and counters belong to.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "profile/profile.h"
#include "profile/span_cover.h"

namespace isoprof {

// With control characters spelled out, since a browser would hide them or reorder the text.
inline std::string PageText(std::string_view text, std::string_view if_empty = {}) {
  return Printable(text.empty() ? if_empty : text);
}

class PageOwners {
 public:
  // `profile` must outlive this.
  explicit PageOwners(const Profile& profile) : profile_(profile), strands_(profile.tables()) {}

  uint32_t Add(ThreadId thread, IsolateId isolate);
  // JSON objects, of the type Owner in web/data.js.
  const std::string& items() const { return items_; }

 private:
  const Profile& profile_;
  const Strands strands_;
  std::map<std::pair<ThreadId, IsolateId>, uint32_t> numbers_;
  std::string items_;
};

}  // namespace isoprof
