// The WebAssembly modules of a process. Their code lies outside the heap, in C++ objects whose
// layout V8 does not publish. So those are found by their shape, and each is checked when it is
// used.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "runtimes/v8/functions.h"

namespace isoprof::v8 {

class WasmModules {
 public:
  explicit WasmModules(Heap& heap) : heap_(heap), memory_(heap.memory()) {}

  struct Found {
    std::shared_ptr<const Function> function;  // null if there is none
    uint64_t start = 0;                        // of its code
  };

  // Among the modules that are known.
  Found Find(uint64_t address);
  // Goes through the isolate's scripts for more modules. Returns whether it found any.
  bool Discover(uint64_t isolate);

 private:
  struct Module {
    uint64_t address = 0;
    // The way to the module's own bytes, which tells it from a successor at its address.
    size_t bytes_member = 0;
    uint64_t bytes_owner = 0;
    uint64_t bytes = 0;
    uint64_t size = 0;
    std::shared_ptr<const Script> script;
    std::optional<std::unordered_map<uint32_t, std::string>> names;
    // New code waits in a list until V8 moves it into a tree. Both are members of the module.
    std::optional<size_t> tree;
    std::optional<size_t> list;
    std::vector<uint64_t> listed;
    std::map<uint64_t, uint64_t> listed_by_start;
  };

  void Add(uint64_t script);
  bool FindBytes(const std::vector<uint64_t>& members, Module& module);
  void FindContainers(const std::vector<uint64_t>& members, Module& module);
  uint64_t SearchTree(uint64_t node, uint64_t address);
  uint64_t SearchList(uint64_t begin, uint64_t end, Module& module, uint64_t address);
  bool Holds(uint64_t code, const Module& module, uint64_t address);
  std::shared_ptr<const Function> FunctionOf(Module& module, uint32_t index);

  Heap& heap_;
  TargetMemory& memory_;
  std::vector<Module> modules_;
  std::optional<int64_t> scripts_slot_;  // in an isolate
  int64_t next_discovery_ns_ = 0;
};

}  // namespace isoprof::v8
