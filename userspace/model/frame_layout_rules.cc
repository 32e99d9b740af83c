#include "model/frame_layout_rules.h"

#include <bit>
#include <iterator>
#include <string>
#include <utility>

namespace isoprof {

Status CheckFrameLayout(const isoprof_frame_layout& l) {
  // A recipe has room for no more.
  constexpr int kMostOffsets = 32;
  const auto refuse = [](const std::string& why) {
    return Error{"the frame layout is wrong: " + why};
  };
  int offsets = 0;
  for (const isoprof_field& field : {l.fiber,        l.resumer,     l.newest_frame,
                                     l.oldest_frame, l.frame_count, l.caller,
                                     l.is_native,    l.is_entry,    l.function,
                                     l.line,         l.pc,          l.name,
                                     l.name_length,  l.file,        l.file_length,
                                     l.first_line,   l.code,        l.instruction_count,
                                     l.lines,        l.line_marks,  l.line_mark_count}) {
    if (field.count > std::size(field.offsets)) return refuse("a field has more than 5 offsets");
    if (field.bytes > 8 || std::popcount(field.bytes) > 1)
      return refuse("a field's bytes must be 0, 1, 2, 4 or 8");
    offsets += field.count;
  }
  const bool is_list = l.caller.count != 0;
  const std::pair<bool, const char*> faults[] = {
      {offsets > kMostOffsets, "its fields have more than 32 offsets"},
      {is_list && (!l.newest_frame.count || l.oldest_frame.count || l.frame_count.count),
       "a list of frames takes newest_frame and caller, and neither oldest_frame nor frame_count"},
      {!is_list && (!l.oldest_frame.count || l.frame_size == 0 ||
                    !l.frame_count.count == !l.newest_frame.count),
       "without caller, it takes oldest_frame, frame_size, and one of frame_count and "
       "newest_frame"},
      {l.frame_size < -INT16_MAX || l.frame_size > INT16_MAX, "frame_size must be below 32,768"},
      {!l.name.count && !l.file.count, "a function takes a name or a file"},
      {l.line.count && l.pc.count, "a frame has a line or a pc, and not both"},
      {(l.lines.count || l.line_marks.count) && !l.pc.count, "lines and line_marks take a pc"},
      {l.lines.count && !l.instruction_count.count, "lines take an instruction_count"},
      {!l.line_marks.count != !l.line_mark_count.count,
       "line_marks and line_mark_count go together"},
      {l.line_size > 4 || l.line_size == 3, "line_size must be 1, 2 or 4"},
      {(l.flags & ISOPROF_PC_IS_LOCAL) && !(l.code.count && l.instruction_count.count),
       "ISOPROF_PC_IS_LOCAL takes code and instruction_count"},
  };
  for (const auto& [is_wrong, why] : faults) {
    if (is_wrong) return refuse(why);
  }
  return {};
}

}  // namespace isoprof
