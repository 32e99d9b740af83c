// The functions and scripts of a process's isolates, each read once. It belongs to the errands of
// one lane, and what it returns never changes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "runtimes/source_maps/script.h"
#include "runtimes/v8/heap.h"
#include "runtimes/v8/tick.h"

namespace isoprof::v8 {

struct Function {
  std::string name;
  std::shared_ptr<const Script> script;  // null if it has none
  int32_t start = -1;                    // the offset of its parameters in the script
  uint64_t fingerprint = 0;
};

class Functions {
 public:
  explicit Functions(Heap& heap) : heap_(heap) {}

  // Later calls are about this isolate. No two isolates ever have the same key.
  void Enter(uint64_t isolate_key) { isolate_ = isolate_key; }
  // Drops all that has been read of it.
  void ForgetIsolate();

  // The function that was seen at the tick; null if it has gone. Sets `shared` to where it is now,
  // or to 0 if only its name is known.
  std::shared_ptr<const Function> Find(const Sighting& seen, uint64_t& shared);
  // Whatever function is there now; null if there is none.
  std::shared_ptr<const Function> At(uint64_t shared);
  // 0 if it has none.
  uint64_t BytecodeOf(uint64_t shared);

 private:
  std::optional<uint64_t> FingerprintOf(uint64_t shared);
  bool CouldHaveName(uint64_t script, const std::string& name);
  bool ReadNameAndStart(uint64_t shared, Function& function);
  bool ReadScope(uint64_t scope, Function& function);
  std::optional<std::u16string> TextOf(uint64_t object, int64_t field, size_t most);
  std::shared_ptr<const Script> ScriptAt(uint64_t script);
  void Limit();

  Heap& heap_;
  uint64_t isolate_ = 0;
  // By isolate, address and fingerprint.
  std::map<std::tuple<uint64_t, uint64_t, uint64_t>, std::shared_ptr<const Function>> functions_;
  // By isolate and id.
  std::map<std::pair<uint64_t, int32_t>, std::shared_ptr<const Script>> scripts_;
  // By name and hash, since workers mostly run the same scripts.
  std::map<std::pair<std::string, size_t>, std::shared_ptr<const Script>> twins_;
  size_t bytes_ = 0;
  size_t large_bytes_ = 0;  // of the scripts that the last clearing has kept
};

}  // namespace isoprof::v8
