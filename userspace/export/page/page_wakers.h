// Numbers the wakers of a page's blocked samples: each is a thread, and the code that it was in.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "export/page/page_owners.h"
#include "profile/wakes.h"

namespace isoprof {

class PageWakers {
 public:
  // Both must outlive this.
  PageWakers(const Profile& profile, PageOwners& owners) : profile_(profile), owners_(owners) {}

  // Until this is called, no sample has a waker.
  Status Read();
  // Counts from 1, and gives 0 for a sample that is not blocked.
  uint32_t Add(const Sample& sample);
  // JSON objects, of the type Waker in web/data.js.
  const std::string& items() const { return items_; }

 private:
  uint32_t Define(const Wake* wake);

  const Profile& profile_;
  PageOwners& owners_;
  std::optional<Wakes> wakes_;
  std::map<std::tuple<bool, ThreadId, IsolateId, StackId>, uint32_t> by_stack_;
  std::map<std::string, uint32_t> by_item_;
  std::string items_;
};

}  // namespace isoprof
