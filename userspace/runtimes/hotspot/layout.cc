#include "runtimes/hotspot/layout.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace isoprof::hotspot {
namespace {

class LayoutReader {
 public:
  LayoutReader(TargetMemory& memory, const VmStructs& structs)
      : memory_(memory), structs_(structs) {}

  // The first name that was asked for in vain.
  const std::string& missing() const { return missing_; }

  void Fill(Layout& layout) {
    ReadHeaps(layout);
    layout.block = {Get("HeapBlock::Header::_used"), Get("HeapBlock")};
    ReadCode(layout);
    layout.position = {Get("PcDesc"), Get("PcDesc::_pc_offset"),
                       Get("PcDesc::_scope_decode_offset")};
    layout.method = {Get("Method::_constMethod"),
                     Get("ConstMethod::_constants"),
                     Get("ConstMethod::_flags", "ConstMethod::_flags._flags"),
                     Get("ConstMethod::_constMethod_size"),
                     Get("ConstMethod::_code_size"),
                     Get("ConstMethod::_name_index"),
                     Get("ConstMethod::_signature_index"),
                     Get("ConstMethod")};
    layout.pool = {Get("ConstantPool::_pool_holder"), Get("ConstantPool::_length"),
                   Get("ConstantPool")};
    layout.klass = {
        Get("Klass::_name"), Get("Klass::_super"), Get("InstanceKlass::_constants"),
        Get("ConstantPool::_source_file_name_index", "InstanceKlass::_source_file_name_index"),
        Get("InstanceKlass::_fields", "InstanceKlass::_fieldinfo_stream")};
    layout.symbol = {Get("Symbol::_length"), Get("Symbol::_body")};
    const bool is_linked = layout.version < 17;
    layout.thread = {Get("ThreadsSMRSupport::_java_thread_list", "Threads::_thread_list"),
                     is_linked ? 0 : Get("ThreadsList::_length"),
                     is_linked ? 0 : Get("ThreadsList::_threads"),
                     is_linked ? Get("JavaThread::_next") : 0,
                     Get("JavaThread::_threadObj"),
                     Get("JavaThread::_osthread", "Thread::_osthread"),
                     Get("OSThread::_thread_id")};
    const std::set<std::string> flags = FlagsThatAreOn();
    layout.knows_all_positions = flags.contains("DebugNonSafepoints");
    ReadObjects(layout, flags);
  }

 private:
  template <typename... Others>
  uint64_t Get(const char* name, Others... others) {
    const std::optional<uint64_t> value = structs_.Find({name, others...});
    if (!value && missing_.empty()) missing_ = name;
    return value.value_or(0);
  }

  void ReadHeaps(Layout& layout) {
    constexpr uint32_t kMostHeaps = 8;
    const uint64_t list = memory_.Load(Get("CodeCache::_heaps"));
    const auto count =
        memory_.Load<uint32_t>(list + Get("GrowableArrayBase::_len", "GenericGrowableArray::_len"));
    const uint64_t low = Get("VirtualSpace::_low_boundary");
    for (const uint64_t heap : memory_.Words(memory_.Load(list + Get("GrowableArray<int>::_data")),
                                             std::min(count, kMostHeaps))) {
      const uint64_t space = heap + Get("CodeHeap::_memory");
      layout.heaps.push_back(
          {memory_.Load(space + low), memory_.Load(space + Get("VirtualSpace::_high_boundary")),
           memory_.Load(heap + Get("CodeHeap::_segmap") + low),
           memory_.Load<uint32_t>(heap + Get("CodeHeap::_log2_segment_size")) % 16});
    }
    layout.code_start = memory_.Load(Get("CodeCache::_low_bound"));
    layout.code_end = memory_.Load(Get("CodeCache::_high_bound"));
  }

  void ReadCode(Layout& layout) {
    const bool is_slim = layout.has_slim_code();
    const bool has_moved_metadata = layout.version >= 25;
    layout.blob = {Get("CodeBlob::_name"),
                   Get("CodeBlob::_size"),
                   Get(is_slim ? "CodeBlob::_code_offset" : "CodeBlob::_code_begin"),
                   Get("CodeBlob::_frame_size"),
                   Get("CodeBlob::_frame_complete_offset"),
                   Get("CodeBlob::_data_offset"),
                   has_moved_metadata ? Get("CodeBlob::_mutable_data") : 0,
                   has_moved_metadata ? Get("CodeBlob::_relocation_size") : 0};
    layout.compiled = {
        Get(is_slim ? "nmethod::_method" : "CompiledMethod::_method"),
        Get("nmethod::_compile_id"),
        Get(is_slim ? "nmethod::_verified_entry_offset" : "nmethod::_verified_entry_point"),
        Get(is_slim ? "nmethod::_deopt_handler_offset" : "CompiledMethod::_deopt_handler_begin"),
        Get(is_slim ? "nmethod::_deopt_mh_handler_offset"
                    : "CompiledMethod::_deopt_mh_handler_begin"),
        Get("nmethod::_orig_pc_offset"),
        has_moved_metadata ? 0 : Get("nmethod::_metadata_offset"),
        Get("nmethod::_scopes_pcs_offset"),
        Get(is_slim ? "nmethod::_scopes_data_offset" : "nmethod::_dependencies_offset"),
        Get(is_slim ? "nmethod::_scopes_data_offset" : "CompiledMethod::_scopes_data_begin"),
        is_slim ? Get("nmethod::_immutable_data") : 0};
  }

  void ReadObjects(Layout& layout, const std::set<std::string>& flags) {
    const auto known_class = [&](const std::string& name) {
      return Get(
          ("vmClasses::_klasses[static_cast<int>(vmClassID::" + name + "_klass_knum)]").c_str(),
          ("SystemDictionary::_well_known_klasses[SystemDictionary::" + name + "_klass_knum]")
              .c_str());
    };
    layout.object = {
        Get("CompressedOops::_base", "CompressedOops::_narrow_oop._base",
            "Universe::_narrow_oop._base"),
        Get("CompressedOops::_shift", "CompressedOops::_narrow_oop._shift",
            "Universe::_narrow_oop._shift"),
        Get("CompressedKlassPointers::_base", "CompressedKlassPointers::_narrow_klass._base",
            "Universe::_narrow_klass._base"),
        Get("CompressedKlassPointers::_shift", "CompressedKlassPointers::_narrow_klass._shift",
            "Universe::_narrow_klass._shift"),
        known_class("Thread"),
        known_class("String"),
        flags.contains("UseCompressedOops"),
        flags.contains("UseCompressedClassPointers"),
        flags.contains("UseCompactObjectHeaders"),
        flags.contains("UseZGC") && (layout.version >= 24 || flags.contains("ZGenerational"))};
  }

  // It is of use only for those that are booleans.
  std::set<std::string> FlagsThatAreOn() {
    constexpr uint64_t kMostFlags = 5000;
    const uint64_t count = std::min(memory_.Load(Get("JVMFlag::numFlags")), kMostFlags);
    const uint64_t size = Get("JVMFlag"), name = Get("JVMFlag::_name"),
                   value = Get("JVMFlag::_addr");
    std::set<std::string> on;
    uint64_t flag = memory_.Load(Get("JVMFlag::flags"));
    for (uint64_t i = 0; i < count; ++i, flag += size) {
      if (memory_.Load<uint8_t>(memory_.Load(flag + value)) == 1)
        on.insert(memory_.Text(memory_.Load(flag + name), 128));
    }
    return on;
  }

  TargetMemory& memory_;
  const VmStructs& structs_;
  std::string missing_;
};

}  // namespace

Vm ReadVm(TargetMemory& memory, const Exports& exports, uint64_t bias) {
  memory.Allow(512 << 20);
  const VmStructs structs(memory, exports, bias);
  const auto address_of = [&](const char* name) { return structs.Find({name}).value_or(0); };
  auto layout = std::make_shared<Layout>();
  // The VM makes this stub once its flags and its code cache are settled.
  layout->call_stub_return = memory.Load(address_of("StubRoutines::_call_stub_return_address"));
  if (layout->call_stub_return == 0) return {};
  layout->version_address = address_of("Abstract_VM_Version::_vm_major_version");
  layout->version = memory.Load<int32_t>(layout->version_address);
  const std::string release =
      memory.Text(memory.Load(address_of("Abstract_VM_Version::_s_vm_release")), 128);
  // The VM of Java 8 calls itself 25.
  const bool is_java_8 = release.find("-b") != std::string::npos && layout->version == 25 &&
                         !structs.Find({"CodeCache::_heaps"});
  Vm vm{is_java_8 ? "Java 8" : "Java " + Printable(release)};
  if (exports.arch != Arch::kX86_64) {
    vm.why_unreadable = "isoprof knows HotSpot's frames on x86-64 only";
  } else if (is_java_8 || std::ranges::count(kReadableJavas, layout->version) == 0) {
    vm.why_unreadable = "isoprof reads Java 11, 17, and 21 to 25";
  } else {
    LayoutReader reader(memory, structs);
    reader.Fill(*layout);
    if (!reader.missing().empty()) {
      vm.why_unreadable = "it does not describe " + reader.missing();
    } else if (layout->heaps.empty() || layout->code_start >= layout->code_end ||
               !TargetMemory::IsPlausible(layout->code_start) ||
               !TargetMemory::IsPlausible(layout->code_end) ||
               !layout->HoldsCode(layout->call_stub_return)) {
      vm.why_unreadable = "its code cache is not laid out as it says";
    } else {
      vm.layout = std::move(layout);
    }
  }
  return vm;
}

}  // namespace isoprof::hotspot
