#include "runtimes/region/frame_describer.h"

#include <algorithm>

#include "runtimes/region/frame_recipe.h"
#include "symbols/binary_bytes.h"

namespace isoprof::described {
namespace {

// It gives 0 for a field that the VM lacks, and nothing for one that cannot be read.
std::optional<uint64_t> Follow(TargetMemory& memory, uint64_t from, const isoprof_field& field) {
  uint64_t value = 0;
  for (int step = 0; step < field.count && from != 0; ++step, from = value) {
    const size_t bytes = step + 1 == field.count ? field.bytes : 8;
    const uint64_t address = from + field.offsets[step];
    value = bytes == 0 ? address : 0;
    if (bytes != 0 && !memory.Read(address, {reinterpret_cast<char*>(&value), bytes}))
      return std::nullopt;
  }
  return field.mask != 0 ? value & field.mask : value;
}

// A word at a time, which is as far as the recipe has copied it.
std::optional<std::string> ReadText(TargetMemory& memory, uint64_t function,
                                    const isoprof_field& start, const isoprof_field& length) {
  const std::optional<uint64_t> address = Follow(memory, function, start);
  const std::optional<uint64_t> size =
      length.count != 0 ? Follow(memory, function, length) : kLongestText;
  if (!address || !size) return std::nullopt;
  const size_t most = *address == 0 ? 0 : std::min<uint64_t>(*size, kLongestText);
  std::string text;
  while (text.size() < most && (length.count != 0 || text.find('\0') == text.npos)) {
    const uint64_t at = *address + text.size();
    const std::string piece = memory.Bytes(at, 8 - at % 8);
    if (piece.empty()) return std::nullopt;
    text += piece;
  }
  return text.substr(0, std::min(most, length.count != 0 ? text.npos : text.find('\0')));
}

}  // namespace

isoprof_recipe LayoutDescriber::FingerprintRecipe() const { return WriteFingerprintRecipe(at_); }

std::optional<ScriptFunction> LayoutDescriber::Read(TargetMemory& memory, const SeenFrame& seen) {
  const auto name = ReadText(memory, seen.address, at_.name, at_.name_length);
  const auto file = ReadText(memory, seen.address, at_.file, at_.file_length);
  const auto first_line = Follow(memory, seen.address, at_.first_line);
  const auto code = Follow(memory, seen.address, at_.code);
  const auto length = Follow(memory, seen.address, at_.instruction_count);
  if (!name || !file || !first_line || !code || !length) return std::nullopt;
  ScriptFunction function{
      .frame = {.function = name->empty() ? "(anonymous)" : *name,
                .file = *file,
                .function_line = *first_line <= INT32_MAX ? static_cast<uint32_t>(*first_line) : 0},
      .end =
          at_.instruction_count.count != 0 ? std::min<uint64_t>(*length, UINT32_MAX) : UINT32_MAX,
      .code = *code};
  function.is_whole = ReadLines(memory, seen.address, function);
  return function;
}

bool LayoutDescriber::ReadLines(TargetMemory& memory, uint64_t address,
                                ScriptFunction& function) const {
  const auto lines_at = Follow(memory, address, at_.lines);
  const auto marks_at = Follow(memory, address, at_.line_marks);
  const auto mark_count = Follow(memory, address, at_.line_mark_count);
  if (!lines_at || !marks_at || !mark_count || *mark_count > kLargestLineTable / 8) return false;
  const uint32_t size = LineSizeOf(at_);
  const uint64_t count = *lines_at != 0 ? function.end : 0;
  if (count * size > kLargestLineTable) return false;
  const std::string lines = memory.Bytes(*lines_at, count * size);
  const std::string marks = memory.Bytes(*marks_at, *mark_count * 8);
  if (lines.size() != count * size || marks.size() != *mark_count * 8) return false;

  int64_t line = function.frame.function_line;
  uint64_t mark = 0;
  for (uint64_t position = 0; position < count; ++position) {
    line = size == 1   ? line + LoadAt<int8_t>(lines, position)
           : size == 2 ? LoadAt<uint16_t>(lines, 2 * position)
                       : LoadAt<int32_t>(lines, 4 * position);
    for (; mark < *mark_count && LoadAt<uint32_t>(marks, 8 * mark) <= position; ++mark)
      line = LoadAt<int32_t>(marks, 8 * mark + 4);
    function.AddLine(position, line);
  }
  for (uint32_t last = 0; at_.lines.count == 0 && mark < *mark_count; ++mark) {
    last = std::max(last, LoadAt<uint32_t>(marks, 8 * mark));
    function.AddLine(last, LoadAt<int32_t>(marks, 8 * mark + 4));
  }
  return true;
}

}  // namespace isoprof::described
