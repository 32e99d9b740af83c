// What a VM has at one place of its code, as a survey has read it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/tables.h"
#include "runtimes/mix_words.h"
#include "symbols/binary.h"

namespace isoprof {

inline uint64_t HashOf(std::string_view text) { return std::hash<std::string_view>()(text); }

struct SurveyedCall {
  std::shared_ptr<const NamedFrame> function;  // null if it is unknown
  uint32_t line = 0;
};

struct SurveyedSite {
  uint64_t start = 0;  // of the code or the method that it is part of
  uint64_t end = 0;
  uint64_t identity = 0;            // another value means that other code has taken its place
  std::vector<SurveyedCall> calls;  // the innermost first
};

// What a new site adds to the memory that is in use.
size_t OwnBytesOf(const SurveyedSite& site);

// Interpreted code is of the kind kJit too, so that all tiers of a function are one row.
LocationId DefineSite(const SurveyedSite& site, Tables& tables);

// Lets all the sites of a function share its texts.
class SharedFunctions {
 public:
  std::shared_ptr<const NamedFrame> Share(NamedFrame function);

 private:
  std::unordered_map<uint64_t, std::shared_ptr<const NamedFrame>> functions_;
};

}  // namespace isoprof
