#include "frames.h"

#include <cstddef>

#include "heap.h"

isoprof_frame_layout LuaFrameLayout() {
  return {
      .size = sizeof(isoprof_frame_layout),
      .fiber = ISOPROF_FIELD(8, 0),
      .resumer = ISOPROF_FIELD(8, offsetof(Fiber, resumer)),
      .newest_frame = ISOPROF_FIELD(8, offsetof(Fiber, running), offsetof(Coroutine, newest_call)),
      .caller = ISOPROF_FIELD(8, offsetof(Call, previous)),
      .is_native = ISOPROF_FIELD_BITS(Call::kIsInC, 2, offsetof(Call, status)),
      .is_entry = ISOPROF_FIELD_BITS(Call::kIsFresh, 2, offsetof(Call, status)),
      .function = ISOPROF_FIELD(8, offsetof(Call, function), 0, offsetof(LuaClosure, proto)),
      .pc = ISOPROF_FIELD(8, offsetof(Call, saved_pc)),
      .name = ISOPROF_FIELD(8, offsetof(NamedProto, name)),
      .file = ISOPROF_FIELD(8, offsetof(NamedProto, file)),
      .first_line = ISOPROF_FIELD(4, offsetof(Proto, first_line)),
      .code = ISOPROF_FIELD(8, offsetof(Proto, code)),
      .instruction_count = ISOPROF_FIELD(4, offsetof(Proto, instruction_count)),
      .lines = ISOPROF_FIELD(8, offsetof(Proto, line_changes)),
      .line_marks = ISOPROF_FIELD(8, offsetof(Proto, line_marks)),
      .line_mark_count = ISOPROF_FIELD(4, offsetof(Proto, line_mark_count)),
      .instruction_size = 4,
      .line_size = 1,
      .flags = ISOPROF_PC_IS_NEXT | ISOPROF_PC_IS_LOCAL,
      .loop = reinterpret_cast<void (*)()>(luaV_execute),
  };
}

void SetFrameRootOfThisThread() { isoprof_set_frame_root(&Fiber::current); }
