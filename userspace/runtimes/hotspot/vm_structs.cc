#include "runtimes/hotspot/vm_structs.h"

namespace isoprof::hotspot {

std::shared_ptr<const Exports> Exports::Of(const Binary& binary) {
  auto exports = std::make_shared<Exports>();
  exports->arch = binary.arch();
  exports->text = binary.SectionNamed(".text");
  exports->variables = binary.ExportedVariables({"gHotSpotVM"});
  return exports->variables.contains("gHotSpotVMStructs") ? exports : nullptr;
}

VmStructs::VmStructs(TargetMemory& memory, const Exports& exports, uint64_t bias) {
  constexpr int kMostEntries = 5000;
  const auto variable = [&](const std::string& name) {
    const auto found = exports.variables.find("gHotSpotVM" + name);
    return found == exports.variables.end() ? 0 : memory.Load(bias + found->second);
  };
  const auto text = [&](uint64_t pointer) { return memory.Text(memory.Load(pointer), 256); };
  // Each table ends with an entry that has no type's name.
  const auto each_entry = [&](const std::string& table, auto add) {
    const uint64_t stride = variable(table + "EntryArrayStride");
    const uint64_t type_at = variable(table + "EntryTypeNameOffset");
    uint64_t entry = variable(table + "s");
    for (int i = 0; i < kMostEntries; ++i, entry += stride) {
      const std::string type = text(entry + type_at);
      if (type.empty()) break;
      add(type, entry);
    }
  };
  const uint64_t field = variable("StructEntryFieldNameOffset");
  const uint64_t is_static = variable("StructEntryIsStaticOffset");
  const uint64_t offset = variable("StructEntryOffsetOffset");
  const uint64_t address = variable("StructEntryAddressOffset");
  each_entry("Struct", [&](const std::string& type, uint64_t entry) {
    values_[type + "::" + text(entry + field)] =
        memory.Load(entry + (memory.Load<int32_t>(entry + is_static) != 0 ? address : offset));
  });
  const uint64_t size = variable("TypeEntrySizeOffset");
  each_entry("Type", [&](const std::string& type, uint64_t entry) {
    values_[type] = memory.Load(entry + size);
  });
}

std::optional<uint64_t> VmStructs::Find(std::initializer_list<const char*> names) const {
  for (const char* name : names) {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace isoprof::hotspot
