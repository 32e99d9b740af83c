// Tells what each frame of V8's code stands for: a builtin, a script's function, or both. The
// draining thread makes every call, and reads only the capture.
#pragma once

#include <optional>
#include <vector>

#include "runtimes/v8/isolate.h"
#include "runtimes/v8/sites.h"
#include "unwind/machine.h"

namespace isoprof::v8 {

// The isolate whose code a thread runs.
struct RunningIsolate {
  uint64_t address = 0;
  uint64_t key = 0;
  std::shared_ptr<const BuiltinTable> builtins;
};

class Frames {
 public:
  Frames(VmHost& host, std::shared_ptr<const Build> build,
         std::shared_ptr<const ByteSource> memory);

  // As VmReader::Replace().
  bool Replace(const UnwoundCapture& unwound, size_t index, const RunningIsolate& isolate,
               LifeSign life, Tick& tick, std::vector<LocationId>& locations);
  const Errand* Tend() { return sites_.Tend(); }

 private:
  enum class Part : uint8_t { kOther, kTrampoline, kHandler };
  class One;

  LocationId LocationOfBuiltin(uint32_t builtin);

  Tables& tables_;
  const std::shared_ptr<const Build> build_;
  std::vector<Part> parts_;  // of the interpreter, for each builtin
  std::vector<CachedId> locations_;
  CachedId module_;
  Sites sites_;
};

}  // namespace isoprof::v8
