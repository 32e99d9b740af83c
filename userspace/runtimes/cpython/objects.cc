#include "runtimes/cpython/objects.h"

#include "base/text.h"
#include "symbols/binary_bytes.h"

namespace isoprof::cpython {
namespace {

// Six bits a byte, the lowest first. The lowest bit of all is the sign.
int64_t SignedNumberAt(std::string_view table, size_t at) {
  uint64_t number = 0;
  for (int shift = 0; shift < 36; shift += 6) {
    const auto byte = LoadAt<uint8_t>(table, at++);
    number |= uint64_t{byte & 0x3fU} << shift;
    if (!(byte & 0x40)) break;
  }
  return static_cast<int64_t>(number >> 1) * (number & 1 ? -1 : 1);
}

}  // namespace

void ReadLineTable(std::string_view table, int version, ScriptFunction& function) {
  int64_t line = function.frame.function_line;
  uint64_t position = 0;
  for (size_t at = 0; at < table.size(); ++at) {
    const auto byte = static_cast<uint8_t>(table[at]);
    bool has_line = true;
    uint64_t length = byte;
    if (version == 310) {
      const auto change = LoadAt<int8_t>(table, ++at);
      has_line = change != INT8_MIN;
      line += has_line ? change : 0;
    } else {
      // Only the first byte of an entry has its top bit set.
      enum { kSameLine = 10, kNoColumns = 13, kNone = 15 };
      if (!(byte & 0x80)) continue;
      const int form = byte >> 3 & 15;
      length = uint64_t{2} * ((byte & 7) + 1);
      has_line = form != kNone;
      if (has_line && form >= kSameLine)
        line += form >= kNoColumns ? SignedNumberAt(table, at + 1) : form - kSameLine;
    }
    if (length != 0) function.AddLine(position, has_line ? line : 0);
    function.end = position += length;
  }
}

std::optional<std::string> Objects::String(uint64_t string) {
  const std::string header = memory_.Bytes(string, at_.ascii_size);
  const auto length = LoadAt<uint64_t>(header, at_.object_length);
  const uint32_t state = LoadAt<uint32_t>(header, at_.string_state) >> at_.string_kind_bit;
  const uint32_t width = state & 7;
  const bool is_compact = state & 8, is_ascii = state & 16;
  if (!is_compact || length > kLongestScriptName || (width != 1 && width != 2 && width != 4))
    return std::nullopt;
  const std::string bytes =
      memory_.Bytes(string + (is_ascii ? at_.ascii_size : at_.unicode_size), length * width);
  if (bytes.size() != length * width) return std::nullopt;
  if (width != 4) return Utf8OfUnits(bytes, width == 2);
  std::u16string units;
  for (size_t at = 0; at < bytes.size(); at += 4) {
    const auto letter = LoadAt<uint32_t>(bytes, at);
    if (letter >= 0x10000) units += static_cast<char16_t>(0xd7c0 + (letter >> 10));
    units += static_cast<char16_t>(letter >= 0x10000 ? 0xdc00 + letter % 1024 : letter);
  }
  return Utf8Of(units);
}

std::optional<ScriptFunction> Objects::Code(uint64_t code) {
  const std::string header = memory_.Bytes(code, at_.code_lines + 8);
  std::optional<std::string> name = String(LoadAt<uint64_t>(header, at_.code_name));
  std::optional<std::string> file = String(LoadAt<uint64_t>(header, at_.code_file));
  if (!name || !file) return std::nullopt;
  // 3.13 puts a frame of its own under each __init__, which its tracebacks leave out too.
  if (*name == "__init__" && *file == "__init__") return ScriptFunction{.is_whole = true};
  ScriptFunction function{{.function = name->empty() ? "[no name]" : std::move(*name),
                           .file = std::move(*file),
                           .function_line = LoadAt<uint32_t>(header, at_.code_line)}};
  const auto lines = LoadAt<uint64_t>(header, at_.code_lines);
  const auto size = memory_.Load(lines + at_.object_length);
  const std::string table =
      size <= kLargestLineTable ? memory_.Bytes(lines + at_.bytes_data, size) : "";
  ReadLineTable(table, at_.version, function);
  function.is_whole = !table.empty();
  return function;
}

// An instance has a dict, or from 3.11 on mostly just the values for the keys that its class keeps.
uint64_t Objects::Attribute(uint64_t instance, std::string_view name) {
  constexpr uint64_t kMostAttributes = 256;
  const uint64_t type = memory_.Load(instance + at_.object_type);
  const uint64_t values_header = at_.version >= 313 ? 8 : 0;
  uint64_t dict = memory_.Load(instance + (at_.version == 310 ? memory_.Load(type + at_.type_dict)
                                           : at_.is_free_threaded ? -uint64_t{8}
                                                                  : -uint64_t{24}));
  uint64_t keys = memory_.Load(type + at_.type_keys);
  uint64_t values = at_.version == 311   ? memory_.Load(instance - 32)
                    : at_.version == 312 ? dict + 1
                                         : instance + memory_.Load(type + at_.type_size);
  if (dict != 0 && dict % 2 == 0) {
    keys = memory_.Load(dict + at_.dict_keys);
    values = memory_.Load(dict + at_.dict_values);
  }
  // The entries follow an index, and each ends with its key and its value.
  const std::string header = memory_.Bytes(keys, 40);
  const auto slots = LoadAt<uint64_t>(header, 8);
  const uint64_t entries = at_.version == 310
                               ? keys + 40 + slots * (slots > 0xff ? 2 : 1)
                               : keys + 32 + (uint64_t{1} << LoadAt<uint8_t>(header, 9) % 32);
  const uint64_t entry_size = at_.version == 310 || LoadAt<uint8_t>(header, 10) == 0 ? 24 : 16;
  const auto count = LoadAt<uint64_t>(header, at_.version == 310 ? 32 : 24);
  for (uint64_t i = 0; i < std::min(count, kMostAttributes); ++i) {
    const uint64_t end = entries + (i + 1) * entry_size;
    if (String(memory_.Load(end - 16)) == name)
      return memory_.Load(values != 0 ? values + values_header + 8 * i : end - 8);
  }
  return 0;
}

std::string Objects::NameOfThread(uint64_t frame, uint32_t local_tid) {
  const uint64_t thread = memory_.Load(frame + at_.frame_locals) & ~uint64_t{7};
  if (memory_.Load<uint32_t>(Attribute(thread, "_native_id") + at_.long_digits) != local_tid)
    return {};
  return String(Attribute(thread, "_name")).value_or("");
}

}  // namespace isoprof::cpython
