// What a backend is asked to do.
#pragma once

#include <cstddef>
#include <cstdint>

#include "model/records.h"
#include "model/scope.h"

namespace isoprof {

enum class BackendChoice : uint8_t { kAuto, kBpf, kFallback };

// kAtExec is for a launched command, which waits between fork and exec until sampling has begun.
// kInScope is for a process of a wide scope, which the backend samples in any case.
enum class TargetStart : uint8_t { kNow, kAtExec, kInScope };

constexpr uint32_t kMaxRateHz = 100'000;
constexpr uint32_t kMaxDepthLimit = 65'536;
constexpr size_t kMinBufferSize = size_t{16} << 10;
constexpr size_t kMaxBufferSize = size_t{1} << 30;

// For the events that weigh bytes.
constexpr int64_t kUsualBytesOfSample = 256 << 10;
constexpr int64_t kMostBytesOfSample = 1 << 30;

struct BackendOptions {
  BackendChoice backend = BackendChoice::kAuto;
  Mode mode = Mode::kCpu;
  double rate_hz = 1000;
  bool registered_only = false;
  bool follow_children = true;
  uint32_t max_depth = 4096;
  size_t buffer_size = 0;  // of each ring, rounded up to a power of two; 0 for the default
  Scope scope;
  Measure measure;
  bool finds_wakers = true;  // in wall mode
};

}  // namespace isoprof
