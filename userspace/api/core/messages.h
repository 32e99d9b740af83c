// The library's log, and the text behind isoprof_last_error.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "base/result.h"
#include "isoprof/isoprof.h"

namespace isoprof {

// Takes the log from `options`, which may be null, or from ISOPROF_LOG.
void ConfigureLog(const isoprof_options* options);
// Call it with no lock held: it may run the host's callback.
void Log(std::string_view line);
// Returns once no other thread is inside the host's callback. Call it with no lock held.
void AwaitLogCalls();
void ResetLogCallsInChild();

// Logs `message`, keeps it for isoprof_last_error, and returns `status`.
isoprof_status Refuse(isoprof_status status, std::string_view message);
isoprof_status RefuseUninitialized();

// A forgotten size would make every option count as zero.
template <typename Options>
Status CheckSize(const Options* given) {
  if (given && given->size == 0) return Error{"the options' size is 0; set it to sizeof options"};
  return {};
}

// A copy of an options struct of any version; the fields that it lacks are zero.
template <typename Options>
Options ReadOptions(const Options* given) {
  Options options{};
  if (given)
    std::memcpy(&options, given, given->size < sizeof options ? given->size : sizeof options);
  return options;
}

}  // namespace isoprof
