// What a CPython's file says of itself, and where that version keeps what is read of it.
#pragma once

#include <cstdint>
#include <memory>

#include "runtimes/scripts/script_reader.h"

namespace isoprof::cpython {

// Each field is the offset of a member, or 0 if the version has none. In the table, a negative one
// is minus the place in _PyRuntime at which the build publishes that offset.
struct Layout {
  bool may_have_jit() const { return version >= 313 && !is_free_threaded; }

  int version;  // 312 for 3.12
  int is_free_threaded;
  int runtime_interpreters, runtime_gil;
  int interpreter_next, interpreter_id, interpreter_threads, interpreter_gc, interpreter_gil;
  int gc_collecting;
  int gil_holder, gil_locked, gil_size;
  int thread_next, thread_interpreter, thread_frame, thread_base_frame, thread_pthread;
  // Before 3.13, each call of the interpreter's loop has a "cframe" on the native stack.
  int thread_cframe, cframe_frame, cframe_previous;
  int frame_previous, frame_code, frame_instruction;
  int frame_entry;  // in 3.11 whether native code has called it, and later its owner
  int frame_locals;
  int frame_copy;  // which of its code's copies it runs, where each thread has its own
  int code_line, code_version, code_file, code_name, code_lines, code_instructions, code_copies;
  int code_size;
  int object_type, object_length, bytes_data, long_digits;
  int string_state, string_kind_bit, ascii_size, unicode_size;
  int type_size, type_dict, type_keys, dict_keys, dict_values;
};

struct Build : Interpreter {
  static std::shared_ptr<const Build> Of(const Binary& binary);

  Layout layout{};
  uint64_t runtime = 0;  // _PyRuntime
  FunctionRange loop;    // _PyEval_EvalFrameDefault
};

}  // namespace isoprof::cpython
