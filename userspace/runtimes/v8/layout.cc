#include "runtimes/v8/layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

namespace isoprof::v8 {
namespace {

// The columns are the members of Unpublished, in order.
constexpr Unpublished kVersions[] = {
    {11, 3, 20, 272, 384, 232, 416, 32, 48, 56, 16, 24, 24, 44, 16, false, false, 25},
    {12, 4, 22, 368, 272, 240, 424, 24, 48, 52, 8, 16, 24, 44, 24, true, false, 25},
    {13, 6, 24, 416, 320, 296, 472, 24, 52, 56, 8, 16, 32, 56, 0, true, false, 25},
    {14, 1, 25, 424, 328, 304, 480, 24, 52, 56, 8, 16, 32, 56, 0, true, true, 25},
    {14, 6, 26, 424, 328, 304, 480, 24, 52, 56, 8, 16, 32, 56, 0, true, true, 26},
};

// A constant's name ends with its C++ type, which changes often. So it is found by its start.
class Constants {
 public:
  explicit Constants(const std::map<std::string, int32_t>& numbers) : numbers_(numbers) {}

  std::optional<int> Find(std::string_view start) const {
    const std::string name = (start.starts_with('_') ? "" : "v8dbg_") + std::string(start);
    const auto found = numbers_.lower_bound(name);
    if (found == numbers_.end() || !found->first.starts_with(name)) return std::nullopt;
    return found->second;
  }

  // Takes the first of the names that there is. No offset or type is large.
  int Need(std::initializer_list<std::string_view> names) {
    constexpr int kLargest = 4096;
    for (const std::string_view name : names) {
      if (const auto value = Find(name); value && *value > -kLargest && *value < kLargest)
        return *value;
    }
    missing_ = *names.begin();
    return 0;
  }
  int Need(std::string_view name) { return Need({name}); }
  const std::string& missing() const { return missing_; }

 private:
  const std::map<std::string, int32_t>& numbers_;
  std::string missing_;
};

constexpr std::string_view kMajorName = "_ZN2v88internal7Version6major_E";
constexpr std::string_view kMinorName = "_ZN2v88internal7Version6minor_E";

void ReadFrames(Constants& constants, Layout& layout) {
  layout.frame_marker = constants.Need("off_fp_context");
  layout.frame_function = constants.Need("off_fp_function");
  layout.frame_bytecode = constants.Need("off_fp_bytecode_array");
  layout.frame_offset = constants.Need("off_fp_bytecode_offset");
  layout.frame_older_exit = layout.arch == Arch::kX86_64 ? -64 : -24;
  layout.entry_marker = 2 * constants.Need("frametype_EntryFrame");
  layout.construct_entry_marker = 2 * constants.Need("frametype_ConstructEntryFrame");
  layout.wasm_marker = 2 * constants.Find("frametype_WasmFrame").value_or(-1);
  layout.import_marker = 2 * constants.Find("frametype_WasmToJsFrame").value_or(-1);
  layout.regexp_marker = 2 * constants.Need("frametype_IrregexpFrame");
  // V8 and DWARF number these alike.
  layout.bytecode_register = constants.Need("InterpreterBytecodeArrayRegister") & 31;
  layout.offset_register = constants.Need("InterpreterBytecodeOffsetRegister") & 31;
}

void ReadObjects(Constants& constants, Layout& layout) {
  layout.function_shared = constants.Need("class_JSFunction__shared__");
  layout.shared_scope = constants.Need("class_SharedFunctionInfo__name_or_scope_info__");
  layout.shared_script = constants.Need("class_SharedFunctionInfo__script_");
  layout.shared_literal = constants.Need("class_SharedFunctionInfo__flags__") + 4;
  layout.scope_first_local = constants.Need("scopeinfo_idx_first_vars") & 7;
  layout.bytecode_start = constants.Need("class_BytecodeArray__data__");
  layout.instructions_start = constants.Need("class_InstructionStream__instruction_start__");
  layout.baseline_kind = constants.Need("CodeKindBaseline");
  layout.deopt_literals = constants.Need("DeoptimizationDataLiteralArrayIndex");
  layout.deopt_inlinings = constants.Need("DeoptimizationDataInliningPositionsIndex");
  layout.deopt_shared = constants.Need({"DeoptimizationDataSharedFunctionInfoIndex",
                                        "DeoptimizationDataWrappedSharedFunctionInfoIndex"});
}

void ReadTypes(Constants& constants, Layout& layout) {
  layout.shared_type = constants.Need("type_SharedFunctionInfo__");
  layout.shared_wrapper_type = constants.Find("type_SharedFunctionInfoWrapper__").value_or(-1);
  layout.scope_type = constants.Need("type_ScopeInfo__");
  layout.script_type = constants.Need("type_Script__");
  layout.debug_info_type = constants.Need("type_DebugInfo__");
  layout.bytecode_type = constants.Need("type_BytecodeArray__");
  layout.interpreter_data_type = constants.Need("type_InterpreterData__");
  layout.code_type = constants.Need("type_Code__");
  layout.bytes_type = constants.Need("type_ByteArray__");
  layout.trusted_bytes_type = constants.Find("type_TrustedByteArray__").value_or(-1);
  layout.list_type = constants.Need("type_WeakArrayList__");
}

}  // namespace

Result<Layout> Layout::Of(const std::map<std::string, int32_t>& numbers, Arch arch) {
  Constants constants(numbers);
  const auto* version =
      std::find_if(std::begin(kVersions), std::end(kVersions), [&](const Unpublished& known) {
        return constants.Find(kMajorName) == known.v8_major &&
               constants.Find(kMinorName) == known.v8_minor;
      });
  if (version == std::end(kVersions))
    return Error{fmt::format("isoprof knows the V8 of Node {}", fmt::join(ReadableNodes(), ", "))};
  if (arch != Arch::kX86_64 && arch != Arch::kArm64)
    return Error{"isoprof reads V8 on x86-64 and arm64"};
  if (constants.Find("TaggedSize") != 8) return Error{"it was built with compressed pointers"};
  Layout layout{*version, arch};
  ReadFrames(constants, layout);
  ReadObjects(constants, layout);
  ReadTypes(constants, layout);
  if (!constants.missing().empty()) return Error{"it does not export v8dbg_" + constants.missing()};
  if (layout.frame_marker != -8 || layout.frame_function != -16 ||
      (!layout.has_unique_ids && layout.shared_literal != layout.shared_script + 20))
    return Error{"its frames or functions have another layout"};
  return layout;
}

std::string VersionOf(const std::map<std::string, int32_t>& numbers) {
  const Constants constants(numbers);
  const std::optional<int> major = constants.Find(kMajorName);
  if (!major) return {};
  return fmt::format("{}.{}.{}", *major, constants.Find(kMinorName).value_or(0),
                     constants.Find("_ZN2v88internal7Version6build_E").value_or(0));
}

std::vector<int> ReadableNodes() {
  std::vector<int> majors;
  for (const Unpublished& known : kVersions) majors.push_back(known.node_major);
  return majors;
}

}  // namespace isoprof::v8
