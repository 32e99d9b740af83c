// Reads what HotSpot has at an address of its code cache, or in an interpreted frame. It is the
// surveyor of runtimes/survey/survey.h, and so runs in errands.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "runtimes/hotspot/layout.h"
#include "runtimes/survey/site.h"

namespace isoprof::hotspot {

struct CodeAt : SurveyedSite {
  enum class Role : uint8_t {
    kCompiled,
    kInterpreter,
    kNativeCall,    // the wrapper of a native method
    kUpcall,        // native code calls Java through it
    kContinuation,  // it moves a virtual thread's frames
    kStub,
  };
  enum class Part : uint8_t { kEntry, kPrologue, kBody };

  Role role = Role::kStub;
  Part part = Part::kBody;
  bool ends_call = false;    // the VM expects a frame to return to the next byte
  uint32_t frame_bytes = 0;  // with the return address; 0 if the VM does not say
  // The VM has made the frame return here, to be deoptimized. Its true return address lies so far
  // above sp.
  std::optional<uint32_t> original_pc;
};

class Code {
 public:
  using Site = CodeAt;
  // With no method, the key is an address of the code cache.
  struct Question {
    uint64_t key = 0;
    uint64_t method = 0;
    uint64_t bytecode = 0;
  };

  explicit Code(std::shared_ptr<const Layout> layout) : layout_(std::move(layout)) {}

  std::shared_ptr<const Site> Answer(TargetMemory& memory, const Question& question,
                                     const std::shared_ptr<const Site>& known);
  bool IsAlive(TargetMemory& memory) const {
    return memory.Load<int32_t>(layout_->version_address) != 0;
  }

 private:
  const std::shared_ptr<const Layout> layout_;
  SharedFunctions functions_;
};

}  // namespace isoprof::hotspot
