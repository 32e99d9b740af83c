#include "runtimes/v8/wasm.h"

#include <algorithm>

#include "compat/clock.h"
#include "runtimes/v8/wasm_names.h"
#include "symbols/demangle.h"

namespace isoprof::v8 {
namespace {

constexpr size_t kMembers = 80;  // words of a NativeModule
constexpr size_t kMostModules = 1024;
constexpr int kListLength = 16;
constexpr int kListData = 24;
// A node of a std::map from a code's start to the code.
struct TreeNode {
  uint64_t colour, parent, left, right, start, code;
};

bool CouldBeObject(uint64_t word) { return word % 8 == 0 && TargetMemory::IsPlausible(word); }

}  // namespace

bool WasmModules::Discover(uint64_t isolate) {
  constexpr int32_t kWasmScript = 3;
  constexpr size_t kRoots = 2048;
  const int64_t start_ns = MonotonicNow();
  if (start_ns < next_discovery_ns_) return false;
  const Layout& layout = heap_.layout();
  if (!scripts_slot_) {
    const std::vector<uint64_t> roots = memory_.Words(isolate, kRoots);
    for (size_t i = 0; i < roots.size() && !scripts_slot_; ++i) {
      if (heap_.TypeOf(roots[i]) != layout.list_type) continue;
      const int32_t length = SmallInteger(heap_.Field(roots[i], kListLength));
      // Scripts that were collected leave holes.
      for (int32_t at = 0; at < std::min(length, 64); ++at) {
        if (heap_.TypeOf(heap_.Field(roots[i], kListData + 8 * at)) == layout.script_type)
          scripts_slot_ = 8 * i;
      }
    }
  }
  const size_t known = modules_.size();
  const uint64_t list = scripts_slot_ ? memory_.Load(isolate + *scripts_slot_) : 0;
  for (const uint64_t script :
       memory_.Words(Heap::AddressOf(list) + kListData, heap_.Field(list, kListLength) >> 32)) {
    if (SmallInteger(heap_.Field(script, kScriptKind)) == kWasmScript) Add(script);
  }
  // Code that is nobody's comes here too, so this gets a twentieth of the time at most.
  const int64_t end_ns = MonotonicNow();
  if (modules_.size() == known) next_discovery_ns_ = end_ns + 20 * (end_ns - start_ns);
  return modules_.size() != known;
}

// The script has a Managed, which points to a destructor, which points to a shared_ptr.
void WasmModules::Add(uint64_t script) {
  const uint64_t destructor = heap_.Field(heap_.Field(script, kScriptWasmModule), 8);
  Module module{.address = memory_.Load(memory_.Load(destructor + 24))};
  const auto is_it = [&](const Module& other) { return other.address == module.address; };
  if (modules_.size() == kMostModules || std::any_of(modules_.begin(), modules_.end(), is_it) ||
      !FindBytes(memory_.Words(module.address, kMembers), module))
    return;
  module.script =
      std::make_shared<Script>(heap_.Text(heap_.Field(script, kScriptName)), u"", Place());
  modules_.push_back(std::move(module));
}

// A member points to the address and the size of the bytes.
bool WasmModules::FindBytes(const std::vector<uint64_t>& members, Module& module) {
  constexpr uint32_t kMagic = 0x6d736100;
  constexpr uint64_t kLargestModule = 1 << 30;
  for (size_t i = 0; i < members.size(); ++i) {
    const auto pair = CouldBeObject(members[i]) ? memory_.Words(members[i], 2) : members;
    if (pair.size() != 2 || pair[1] > kLargestModule || memory_.Load<uint32_t>(pair[0]) != kMagic)
      continue;
    module.bytes_member = i;
    module.bytes_owner = members[i];
    module.bytes = pair[0];
    module.size = pair[1];
    return true;
  }
  return false;
}

// Each code's first member is its module. A container shows only while it has some.
void WasmModules::FindContainers(const std::vector<uint64_t>& members, Module& module) {
  const auto is_code = [&](uint64_t code) { return memory_.Load(code) == module.address; };
  for (size_t i = 1; i + 2 < members.size() && !(module.tree && module.list); ++i) {
    if (!CouldBeObject(members[i])) continue;
    const auto node = memory_.Load<TreeNode>(members[i]);
    if (node.parent == module.address + 8 * (i - 1) && is_code(node.code)) module.tree = i;
    const bool is_vector = members[i] < members[i + 1] && members[i + 1] <= members[i + 2] &&
                           members[i + 2] - members[i] < 16 << 20;
    if (is_vector && is_code(memory_.Load(members[i]))) module.list = i;
  }
}

uint64_t WasmModules::SearchTree(uint64_t node, uint64_t address) {
  uint64_t code = 0;
  for (int depth = 0; node != 0 && depth < 64; ++depth) {
    const auto at = memory_.Load<TreeNode>(node);
    if (at.start <= address) code = at.code;
    node = at.start <= address ? at.right : at.left;
  }
  return code;
}

uint64_t WasmModules::SearchList(uint64_t begin, uint64_t end, Module& module, uint64_t address) {
  const std::vector<uint64_t> codes = memory_.Words(begin, (end - begin) / 8);
  if (codes.size() < module.listed.size() ||
      !std::equal(module.listed.begin(), module.listed.end(), codes.begin())) {
    module.listed.clear();
    module.listed_by_start.clear();
  }
  for (size_t i = module.listed.size(); i < codes.size(); ++i) {
    const uint64_t start = memory_.Load(codes[i] + 8);
    if (start == 0) break;
    module.listed_by_start[start] = module.listed.emplace_back(codes[i]);
  }
  const auto after = module.listed_by_start.upper_bound(address);
  return after == module.listed_by_start.begin() ? 0 : std::prev(after)->second;
}

bool WasmModules::Holds(uint64_t code, const Module& module, uint64_t address) {
  return memory_.Load(code) == module.address &&
         address - memory_.Load(code + 8) <
             memory_.Load<uint32_t>(code + heap_.layout().wasm_code_size);
}

std::shared_ptr<const Function> WasmModules::FunctionOf(Module& module, uint32_t index) {
  // A jump table, or the way back to JavaScript.
  if (index == UINT32_MAX) return std::make_shared<Function>(Function{"(stub)"});
  if (!module.names) module.names = ReadWasmNames(memory_, module.bytes, module.size);
  const auto named = module.names->find(index);
  return std::make_shared<Function>(Function{named == module.names->end()
                                                 ? "wasm-function[" + std::to_string(index) + "]"
                                                 : ReadableName(named->second),
                                             module.script});
}

WasmModules::Found WasmModules::Find(uint64_t address) {
  for (auto module = modules_.begin(); module != modules_.end() && !memory_.is_spent();) {
    const std::vector<uint64_t> members = memory_.Words(module->address, kMembers);
    if (members.empty() || members[module->bytes_member] != module->bytes_owner ||
        memory_.Words(module->bytes_owner, 2) != std::vector{module->bytes, module->size}) {
      module = modules_.erase(module);
      continue;
    }
    FindContainers(members, *module);
    uint64_t code = module->tree ? SearchTree(members[*module->tree], address) : 0;
    if (const auto list = module->list; list && !Holds(code, *module, address))
      code = SearchList(members[*list], members[*list + 1], *module, address);
    if (Holds(code, *module, address)) {
      const auto index = memory_.Load<uint32_t>(code + heap_.layout().wasm_code_index);
      return {FunctionOf(*module, index), memory_.Load(code + 8)};
    }
    ++module;
  }
  return {};
}

}  // namespace isoprof::v8
