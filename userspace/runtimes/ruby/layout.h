// What a Ruby's file says of itself, and where that version keeps what is read of it.
#pragma once

#include <memory>
#include <vector>

#include "runtimes/scripts/script_reader.h"

namespace isoprof::ruby {

// A string with this flag keeps its text elsewhere.
constexpr int64_t kIsNotEmbedded = 1 << 13;
// The low bits of an object's flags.
enum : int64_t { kClass = 2, kModule = 3, kString = 5, kArray = 7, kTypeMask = 0x1f };

// Each field is the offset of a member, or 0 if the version has none. A context is what a thread or
// a fiber runs in, and an iseq is a function.
struct Layout {
  // Before 3.2, such a string has its length among its flags.
  bool has_short_strings() const { return string_embedded == string_length; }

  int version;  // 304 for 3.4
  int context_stack, context_stack_size, context_frame, context_thread;
  int context_machine_top, context_machine_size;
  int thread_context, thread_ractor, ractor_id, ractor_name;
  int frame_pc, frame_iseq, frame_environment, frame_size;
  int iseq_body;
  int body_type, body_length, body_code, body_path, body_base_label, body_label, body_line;
  int body_infos, body_info_count, body_info_index, body_method, info_size;
  int string_length, string_pointer, string_embedded, array_embedded;
  int method_owner;
  int class_path, class_attached, singleton_flag;
};

struct Build : Interpreter {
  static std::shared_ptr<const Build> Of(const Binary& binary);

  Layout layout{};
  FunctionRange entry;       // ruby_run_node
  uint64_t mjit_switch = 0;  // mjit_call_p; 0 from 3.3 on
  std::vector<FunctionRange> functions;
};

}  // namespace isoprof::ruby
