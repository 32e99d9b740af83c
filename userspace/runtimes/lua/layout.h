// What a file that holds Lua says of itself, and where that version keeps what is read of it.
#pragma once

#include <memory>

#include "runtimes/scripts/script_reader.h"

namespace isoprof::lua {

// An object has its type in the byte at this offset, and so has a value.
constexpr int kTagOffset = 8;
// A value that the collector manages has kIsObject added.
enum : int64_t {
  kShortString = 4,
  kTable = 5,
  kLuaClosure = 6,
  kThread = 8,
  kLongString = 0x14,
  kCFunction = 0x16,
  kCClosure = 0x26,
  kIsObject = 0x40,
};

// Each field is the offset of a member, or 0 if the version has none. A state is a coroutine, or
// the main thread that lies just before its global state.
struct Layout {
  bool is_5_3() const { return version < 50400; }

  int version;  // 50403 for 5.4.3
  int state_global, state_call;
  int state_jump;  // to its newest protected call, on the native stack
  int state_first_call, state_size, global_registry;
  int call_function, call_previous, call_pc, call_status;
  int closure_proto, closure_function;
  int proto_parameters, proto_length, proto_line_count, proto_anchor_count, proto_line;
  int proto_last_line, proto_code, proto_lines, proto_anchors, proto_source;
  int string_short_length, string_long_length, string_text;
  int table_log_size, table_nodes, node_key, node_key_tag, node_size;
};

struct Build : Interpreter {
  static std::shared_ptr<const Build> Of(const Binary& binary);

  Layout layout{};
  FunctionRange loop;  // luaV_execute
};

}  // namespace isoprof::lua
