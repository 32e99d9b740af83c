// The field numbers and enum values of Perfetto's trace protos that the export uses.
#pragma once

#include <cstdint>

namespace isoprof::perfetto {

enum class Trace : uint32_t { kPacket = 1 };
enum class Packet : uint32_t {
  kClockSnapshot = 6,
  kTimestamp = 8,
  kSequenceId = 10,
  kTrackEvent = 11,
  kInternedData = 12,
  kSequenceFlags = 13,
  kDefaults = 59,
  kTrackDescriptor = 60,
  kPerfSample = 66,
};
enum SequenceFlags : uint8_t { kStateCleared = 1, kNeedsState = 2 };

enum class ClockSnapshot : uint32_t { kClock = 1 };
enum class Clock : uint32_t { kId = 1, kTimestamp = 2 };
enum ClockId : uint8_t { kRealTime = 1, kBootTime = 6 };

enum class Defaults : uint32_t { kPerfSample = 12 };
enum class PerfSampleDefaults : uint32_t { kTimebase = 1 };
enum class Timebase : uint32_t { kPeriod = 1, kName = 10 };

enum class TrackDescriptor : uint32_t {
  kUuid = 1,
  kName = 2,
  kProcess = 3,
  kThread = 4,
  kParentUuid = 5,
  kCounter = 8
};
enum class ProcessDescriptor : uint32_t { kPid = 1, kName = 6 };
enum class ThreadDescriptor : uint32_t { kPid = 1, kTid = 2, kName = 5 };

enum class TrackEvent : uint32_t {
  kCategoryIid = 3,
  kAnnotation = 4,
  kType = 9,
  kNameIid = 10,
  kTrackUuid = 11,
  kName = 23,
  kDoubleCounterValue = 44,
  kFlowId = 47,
  kTerminatingFlowId = 48,
};
enum class EventType : uint8_t { kSliceBegin = 1, kSliceEnd = 2, kInstant = 3, kCounter = 4 };
enum class Annotation : uint32_t {
  kNameIid = 1,
  kBool = 2,
  kUint = 3,
  kInt = 4,
  kDouble = 5,
  kString = 6,
  kName = 10
};

enum class PerfSample : uint32_t {
  kCpu = 1,
  kPid = 2,
  kTid = 3,
  kCallstackIid = 4,
  kCpuMode = 5,
  kTimebaseCount = 6,
  kRecordsLost = 17
};
enum CpuMode : uint8_t { kKernelMode = 1, kUserMode = 2 };

enum class Interned : uint32_t {
  kCategory = 1,
  kEventName = 2,
  kAnnotationName = 3,
  kFunctionName = 5,
  kFrame = 6,
  kCallstack = 7,
  kBuildId = 16,
  kMappingPath = 17,
  kSourcePath = 18,
  kMapping = 19,
};
// Categories and the names of events and annotations have this shape too.
enum class InternedString : uint32_t { kIid = 1, kText = 2 };
enum class Mapping : uint32_t { kIid = 1, kBuildId = 2, kPathIid = 7 };
enum class Frame : uint32_t {
  kIid = 1,
  kFunctionNameIid = 2,
  kMappingIid = 3,
  kRelativePc = 4,
  kSourcePathIid = 5,
  kLine = 6,
  kKind = 7
};
enum class Callstack : uint32_t { kIid = 1, kFrameIid = 2 };

}  // namespace isoprof::perfetto
