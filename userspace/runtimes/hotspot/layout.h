// Where one running HotSpot keeps what isoprof reads. The offsets are the VM's own, and the
// encodings that its tables do not describe go by its version.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtimes/hotspot/vm_structs.h"

namespace isoprof::hotspot {

// Those that have been tried.
inline constexpr std::array kReadableJavas = {11, 17, 21, 22, 23, 24, 25};

struct CodeHeap {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t segment_map = 0;
  unsigned segment_bits = 0;
};

struct Layout {
  bool HoldsCode(uint64_t address) const { return address - code_start < code_end - code_start; }
  // Until Java 22, a compiled method had its tables in the code cache, and pointers to its parts.
  bool has_slim_code() const { return version >= 23; }

  int version = 0;
  bool knows_all_positions = false;  // DebugNonSafepoints

  std::vector<CodeHeap> heaps;
  uint64_t code_start = 0;
  uint64_t code_end = 0;
  uint64_t call_stub_return = 0;  // where Java returns to, when the VM has called it
  uint64_t version_address = 0;

  struct {
    uint64_t is_used, header;
  } block{};
  struct {
    uint64_t name, size, code, frame_words, frame_complete, data, mutable_data, relocation_size;
  } blob{};
  struct {
    uint64_t method, id, verified_entry, deopt, handle_deopt, original_pc, metadata, positions,
        positions_end, scopes, tables;
  } compiled{};
  struct {
    uint64_t size, offset, scope;
  } position{};
  struct {
    uint64_t constant, pool, flags, size, code_size, name, signature, header;
  } method{};
  struct {
    uint64_t holder, length, header;
  } pool{};
  struct {
    uint64_t name, super, pool, source_file, fields;
  } klass{};
  struct {
    uint64_t length, text;
  } symbol{};
  struct {
    uint64_t list, count, array, next, object, system, id;  // Java 11 links them by `next`
  } thread{};
  // Of objects in the heap. The first six are addresses of variables.
  struct {
    uint64_t base, shift, class_base, class_shift, thread_class, string_class;
    bool is_narrow, has_narrow_classes, has_compact_headers, has_shifted_colors;
  } object{};
};

struct Vm {
  std::string name;                      // "Java 17.0.15+6"
  std::shared_ptr<const Layout> layout;  // null if it cannot be read, or has not started yet
  std::string why_unreadable;
};

Vm ReadVm(TargetMemory& memory, const Exports& exports, uint64_t bias);

}  // namespace isoprof::hotspot
