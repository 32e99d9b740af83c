// The one writer of JSON. It appends to a string, and puts in the commas and quotes.
#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

namespace isoprof {

// A string may hold any bytes: the result is valid UTF-8, and safe inside an HTML script element.
// The owner of the text may write it out and clear it between calls, to stream a large document.
class JsonWriter {
 public:
  // People read the spaced style: it indents its lines, and has a space after a comma or a colon.
  enum class Style : bool { kCompact, kSpaced };
  // How the items of a list or an object are laid out.
  enum class Layout : bool { kOneLine, kLineEach };

  // Outside any list, values are parted by commas too, and they follow those that `out` holds. That
  // gathers items for AddItems().
  explicit JsonWriter(std::string& out, Style style = Style::kCompact)
      : out_(out), spaced_(style == Style::kSpaced), after_item_(!out.empty()) {}

  // They nest at most 63 deep.
  JsonWriter& BeginObject(Layout layout = Layout::kOneLine) { return Open('{', layout); }
  JsonWriter& EndObject() { return Close('}'); }
  JsonWriter& BeginList(Layout layout = Layout::kOneLine) { return Open('[', layout); }
  JsonWriter& EndList() { return Close(']'); }

  JsonWriter& Key(std::string_view key);
  // A literal must need no escapes, and is not searched for any.
  template <size_t kSize>
  JsonWriter& Key(const char (&key)[kSize]) {
    char text[kSize + 3] = {'"'};
    std::char_traits<char>::copy(text + 1, key, kSize - 1);
    std::char_traits<char>::copy(text + kSize, "\": ", 3);
    BeginItem().append(text, kSize + 2 + spaced_);
    after_key_ = true;
    return *this;
  }

  JsonWriter& Value(std::string_view text);
  JsonWriter& Value(std::same_as<bool> auto value) { return Literal(value ? "true" : "false"); }
  JsonWriter& Value(std::integral auto value) requires(sizeof value > 1) {
    char digits[20];
    const char* end = std::to_chars(digits, std::end(digits), value).ptr;
    return Literal({digits, static_cast<size_t>(end - digits)});
  }
  // JSON has no number for "NaN", "Infinity" and "-Infinity", so those are strings.
  JsonWriter& Value(double value);
  JsonWriter& Null() { return Literal("null"); }
  JsonWriter& Rounded(double value, int decimals);
  // Writes a string where the double of a JSON reader could not hold the value exactly.
  JsonWriter& ExactInteger(int64_t value);
  // For a number that the caller has spelled.
  JsonWriter& Literal(std::string_view text) {
    BeginItem() += text;
    return *this;
  }
  // Adds to the open list the items that another writer has gathered.
  JsonWriter& AddItems(std::string_view items) { return items.empty() ? *this : Literal(items); }

  template <typename Name, typename T>
  JsonWriter& Member(const Name& key, const T& value) {
    return Key(key).Value(value);
  }

  template <typename Values>
  JsonWriter& List(const Values& values) {
    BeginList();
    for (const auto& value : values) Value(value);
    return EndList();
  }

 private:
  std::string& BeginItem() {
    if (after_key_) {
      after_key_ = false;
    } else {
      if (after_item_) out_ += ',';
      if (spaced_ || HasLines()) PutSpace();
    }
    after_item_ = true;
    return out_;
  }
  bool HasLines() const { return (lined_levels_ >> depth_ & 1) != 0; }
  void PutSpace();
  void BreakLine();
  JsonWriter& Open(char bracket, Layout layout);
  JsonWriter& Close(char bracket);

  std::string& out_;
  const bool spaced_;
  bool after_item_;
  bool after_key_ = false;
  uint32_t depth_ = 0;
  uint64_t lined_levels_ = 0;  // has a bit for each open level with Layout::kLineEach
};

}  // namespace isoprof
