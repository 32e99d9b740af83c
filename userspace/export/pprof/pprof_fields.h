// The field numbers of pprof's profile.proto that the export uses.
#pragma once

#include <cstdint>

namespace isoprof::pprof {

enum class Profile : uint32_t {
  kSampleType = 1,
  kSample = 2,
  kMapping = 3,
  kLocation = 4,
  kFunction = 5,
  kStringTable = 6,
  kTimeNanos = 9,
  kDurationNanos = 10,
  kPeriodType = 11,
  kPeriod = 12,
  kComment = 13,
  kDefaultSampleType = 14,
};
enum class ValueType : uint32_t { kType = 1, kUnit = 2 };
enum class Sample : uint32_t { kLocationId = 1, kValue = 2, kLabel = 3 };
enum class Label : uint32_t { kKey = 1, kStr = 2, kNum = 3 };
enum class Mapping : uint32_t {
  kId = 1,
  kMemoryLimit = 3,
  kFilename = 5,
  kBuildId = 6,
  kHasFunctions = 7,
  kHasFilenames = 8,
  kHasLineNumbers = 9,
  kHasInlineFrames = 10,
};
enum class Location : uint32_t { kId = 1, kMappingId = 2, kAddress = 3, kLine = 4 };
enum class Line : uint32_t { kFunctionId = 1, kLine = 2 };
enum class Function : uint32_t { kId = 1, kName = 2, kFilename = 4, kStartLine = 5 };

}  // namespace isoprof::pprof
