// Names the frames that captures have had, from the target's memory as it is some milliseconds
// later. It belongs to the errands of one lane.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtimes/v8/build.h"
#include "runtimes/v8/code.h"
#include "runtimes/v8/functions.h"
#include "runtimes/v8/life_sign.h"
#include "runtimes/v8/wasm.h"

namespace isoprof::v8 {

// One frame, as it was at the tick. Fields that do not apply are zero.
struct Site {
  static constexpr int64_t kUnknownOffset = -2;

  uint64_t isolate = 0;
  uint64_t isolate_key = 0;
  LifeSign life;  // of the thread
  int64_t time_ns = 0;
  // What the frame record held: a script's function, or else the marker of its kind.
  Sighting seen;
  uint64_t marker = 0;
  // If the record is that of an interpreted function:
  uint64_t bytecode = 0;
  int64_t bytecode_offset = kUnknownOffset;
  // In generated code:
  uint64_t address = 0;
  // A leaf may have no record of its own. The record is then that of the code that it returns to.
  bool is_leaf = false;
  uint64_t leaf_bytes = 0;  // at its address
  uint64_t leaf_return = 0;
};

struct Call {
  std::shared_ptr<const Function> function;  // null if unknown
  int32_t offset = -1;                       // in its script; -1 if unknown
  bool hides_calls = false;                  // as in InlinedCall
};

struct NamedSite {
  std::vector<Call> calls;  // the innermost first; never empty
  // For how long it holds for later sites like this one: for good if the fingerprint vouches for
  // it.
  int64_t life_ns = 0;
};

class Namer {
 public:
  Namer(std::shared_ptr<const ByteSource> memory, std::shared_ptr<const Build> build);

  NamedSite Name(const Site& site);

 private:
  // The function whose frame record a site has.
  struct Owner {
    std::shared_ptr<const Function> function;
    uint64_t shared = 0;
  };

  // Code that is named by its address alone.
  struct Stranger {
    std::vector<Call> calls;  // empty if there is none
    int64_t life_ns = 0;
    uint64_t wasm_start = 0;
  };

  NamedSite NameBetweenCollections(const Site& site);
  NamedSite NameOnce(const Site& site);
  Owner OwnerOf(const Site& site);
  int32_t OffsetInScript(uint64_t bytecode, int64_t bytecode_offset);
  // Empty if the code is another function's.
  std::vector<Call> CallsOfOwner(const Code& code, uint64_t address, const Owner& owner);
  std::vector<Call> CallsOfOptimized(const Code& code, uint64_t address);
  Call InterpretedCall(const Site& site, const Owner& owner);
  bool IsLeafStillThere(const Site& site);
  Stranger StrangerAt(const Site& site, uint64_t address);
  bool HasBuiltFrame(uint64_t start, uint64_t address);
  NamedSite NameWithoutOwner(const Site& site);
  NamedSite NameInScriptFrame(const Site& site, const Owner& owner);

  const std::shared_ptr<const Build> build_;
  TargetMemory memory_;
  Heap heap_{memory_, *build_->layout};
  Functions functions_{heap_};
  WasmModules wasm_{heap_};
};

}  // namespace isoprof::v8
