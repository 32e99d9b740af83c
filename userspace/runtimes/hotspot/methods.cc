#include "runtimes/hotspot/methods.h"

#include <algorithm>

#include "base/text.h"
#include "runtimes/hotspot/numbers.h"

namespace isoprof::hotspot {
namespace {

// Java's UTF-8 spells each half of a surrogate pair as a character of three bytes.
std::string WithPairsJoined(std::string text) {
  const auto half = [&](size_t at) {
    return static_cast<char16_t>(0xd000 | (text[at + 1] & 0x3f) << 6 | (text[at + 2] & 0x3f));
  };
  for (size_t at = text.find('\xed'); at != text.npos && at + 6 <= text.size();
       at = text.find('\xed', at + 1)) {
    if (half(at) >> 10 == 0x36 && text[at + 3] == '\xed')
      text.replace(at, 6, Utf8Of(std::u16string{half(at), half(at + 3)}));
  }
  return text;
}

// The name of a hidden class ends with an address, which would differ from run to run.
std::string NameOfClass(std::string_view internal) {
  std::string name(internal.substr(0, std::min(internal.find("+0x"), internal.find("/0x"))));
  std::ranges::replace(name, '/', '.');
  return name;
}

std::string_view NameOfPrimitive(char letter) {
  constexpr std::string_view kLetters = "ZBCSIJFD";
  constexpr std::array<std::string_view, 9> kNames = {"boolean", "byte",  "char",   "short", "int",
                                                      "long",    "float", "double", "?"};
  return kNames[std::min(kLetters.find(letter), kLetters.size())];
}

// "(I[Ljava/lang/String;)V" gives "int, java.lang.String[]".
std::string ParametersOf(std::string_view types) {
  std::string list;
  std::string brackets;
  for (size_t at = 1; at < types.size() && types[at] != ')'; ++at) {
    if (types[at] == '[') {
      brackets += "[]";
      continue;
    }
    if (!list.empty()) list += ", ";
    if (types[at] == 'L') {
      const size_t end = std::min(types.find(';', at), types.size());
      list += NameOfClass(types.substr(at + 1, end - at - 1));
      at = end;
    } else {
      list += NameOfPrimitive(types[at]);
    }
    list += std::exchange(brackets, {});
  }
  return list;
}

}  // namespace

std::string TextOfSymbol(TargetMemory& memory, const Layout& layout, uint64_t symbol) {
  constexpr uint16_t kLongestName = 1024;
  const auto length = memory.Load<uint16_t>(symbol + layout.symbol.length);
  std::string text = memory.Bytes(symbol + layout.symbol.text, std::min(length, kLongestName));
  // Java's UTF-8 has no zero byte, and memory that has been put to other use mostly has.
  return text.find('\0') == std::string::npos ? WithPairsJoined(std::move(text)) : "";
}

std::string TextInPool(TargetMemory& memory, const Layout& layout, uint64_t pool, uint32_t index) {
  if (index == 0 || index >= memory.Load<uint32_t>(pool + layout.pool.length)) return {};
  return TextOfSymbol(memory, layout, memory.Load(pool + layout.pool.header + uint64_t{8} * index));
}

std::optional<Method> Method::At(TargetMemory& memory, const Layout& layout, uint64_t address) {
  Method method(memory, layout);
  method.constant_ = memory.Load(address + layout.method.constant);
  method.pool_ = memory.Load(method.constant_ + layout.method.pool);
  const auto text = [&](uint64_t field) {
    return TextInPool(memory, layout, method.pool_,
                      memory.Load<uint16_t>(method.constant_ + field));
  };
  method.types_ = text(layout.method.signature);
  if (!method.types_.starts_with('(')) return std::nullopt;
  method.name_ = text(layout.method.name);
  method.holder_ = memory.Load(method.pool_ + layout.pool.holder);
  method.class_ = TextOfSymbol(memory, layout, memory.Load(method.holder_ + layout.klass.name));
  method.code_size_ = memory.Load<uint16_t>(method.constant_ + layout.method.code_size);
  if (method.name_.empty() || method.class_.empty()) return std::nullopt;
  return method;
}

std::optional<uint32_t> Method::IndexOf(uint64_t bytecode) const {
  const uint64_t index = bytecode - constant_ - layout_.method.header;
  return index < code_size_ ? std::optional<uint32_t>(index) : std::nullopt;
}

// The table follows the bytecodes. Each entry adds to the index and the line: one byte holds small
// steps of both, 255 comes before two numbers, and 0 is the end. The entries are in no order.
// Of several for one bytecode, the VM takes the first for that and the last for those after it.
std::pair<uint32_t, uint32_t> Method::Lines(uint32_t index) const {
  constexpr uint64_t kLargestTable = 256 << 10;
  const bool has_table = (memory_.Load<uint8_t>(constant_ + layout_.method.flags) & 1) != 0;
  const uint64_t start = layout_.method.header + code_size_;
  const uint64_t end = uint64_t{8} * memory_.Load<uint32_t>(constant_ + layout_.method.size);
  if (!has_table || end <= start) return {};
  Numbers table(layout_, memory_.Bytes(constant_ + start, std::min(end - start, kLargestTable)));
  uint32_t at = 0, line = 0, best_at = 0, best_line = 0, first_line = 0;
  for (uint8_t step = table.Byte(); step != 0; step = table.Byte()) {
    at += step == UINT8_MAX ? table.Signed() : step >> 3;
    line += step == UINT8_MAX ? table.Signed() : step & 7;
    if (first_line == 0) first_line = line;
    if (at == index) return {line, first_line};
    if (at < index && at >= best_at) best_at = at, best_line = line;
  }
  return {best_line, first_line};
}

// Where the source lies under the root of its package.
std::string Method::File() const {
  const uint64_t owner = layout_.version >= 17 ? pool_ : holder_;
  const std::string file = TextInPool(memory_, layout_, pool_,
                                      memory_.Load<uint16_t>(owner + layout_.klass.source_file));
  return file.empty() ? file : class_.substr(0, class_.rfind('/') + 1) + file;
}

SurveyedCall Method::CallAt(std::optional<uint32_t> index, SharedFunctions& functions) const {
  const auto [line, first_line] = Lines(index.value_or(0));
  const std::string name = NameOfClass(class_) + "." + name_;
  return {functions.Share({.function = name,
                           .file = File(),
                           .function_line = first_line,
                           .signature = name + "(" + ParametersOf(types_) + ")"}),
          index && *index < code_size_ ? line : 0};
}

}  // namespace isoprof::hotspot
