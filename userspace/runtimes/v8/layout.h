// Where one build of V8 keeps what isoprof reads. Most of it comes from the `v8dbg_` constants that
// Node exports, and the rest from a table by version. Offsets count from an object's first byte,
// which is one less than a pointer to it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/arch.h"

namespace isoprof::v8 {

// What V8 does not publish. docs/contributing.md says how to find it for a new version.
struct Unpublished {
  int v8_major, v8_minor, node_major;
  // In the isolate:
  int own_address;  // a second pointer to itself, which checks the rest
  int exit_frame;   // the newest frame that has called C++ code; 0 while JavaScript runs
  int fast_frame;   // the same for a direct call of a C function
  int entry_sp;     // 0 unless JavaScript is on the stack
  int bytecode_positions;
  int code_flags, code_size, code_data, code_positions;
  int wasm_code_size, wasm_code_index;
  int page_heap;        // in a page of the heap; 0 if a helper enters the isolate that it works for
  bool has_unique_ids;  // else a function is told by its script's id
  bool has_two_position_flags;
  int static_initializer;  // the first kind of function that initializes a class's static fields
};

struct Layout : Unpublished {
  // `numbers` are the file's exported variables that start with one of kNumberPrefixes.
  static Result<Layout> Of(const std::map<std::string, int32_t>& numbers, Arch arch);
  static constexpr std::string_view kNumberPrefixes[] = {"v8dbg_", "_ZN2v88internal7Version"};

  int vm_state() const { return entry_sp + 16; }

  Arch arch;
  // From a frame record.
  int frame_marker, frame_function, frame_bytecode, frame_offset, frame_older_exit;
  // The values at frame_marker. A script's frame has a pointer there.
  int entry_marker, construct_entry_marker, wasm_marker, import_marker, regexp_marker;
  // In DWARF numbering.
  int bytecode_register, offset_register;

  int function_shared, shared_scope, shared_script, shared_literal;
  int scope_first_local;
  int bytecode_start, instructions_start;
  int baseline_kind;
  int deopt_literals, deopt_shared, deopt_inlinings;

  // Instance types. One that a version lacks is -1.
  int shared_type, shared_wrapper_type, scope_type, script_type, debug_info_type;
  int bytecode_type, interpreter_data_type, code_type, bytes_type, trusted_bytes_type, list_type;
};

// As in "11.3.244"; empty if the numbers are not V8's.
std::string VersionOf(const std::map<std::string, int32_t>& numbers);
// The major versions of Node whose V8 has a layout.
std::vector<int> ReadableNodes();

}  // namespace isoprof::v8
