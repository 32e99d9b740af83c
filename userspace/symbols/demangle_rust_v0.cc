// Rust's v0 mangling, by the grammar in the rustc book. Lifetimes are left out, and identifiers
// beyond ASCII stay in Punycode.
#include <charconv>
#include <cstdint>
#include <utility>

#include "symbols/demangle_rust.h"

namespace isoprof {
namespace {

// Back references can make a short symbol expand without end.
constexpr int kMaxDepth = 128;
constexpr size_t kMaxOutput = 64 << 10;

// By letter, from `a`.
constexpr std::string_view kBasicTypes[26] = {
    "i8",   "bool", "char", "f64", "str", "f32", "",    "u8", "isize", "usize", "",    "i32", "u32",
    "i128", "u128", "_",    "",    "",    "i16", "u16", "()", "...",   "",      "i64", "u64", "!"};

// Each production returns its text. After a failure they all return at once.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  std::optional<std::string> Parse() {
    std::string name = Nested(&Parser::ValuePath);
    return failed_ || name.empty() ? std::nullopt : std::optional(std::move(name));
  }

 private:
  using Production = std::string (Parser::*)();

  std::string Fail() {
    failed_ = true;
    return {};
  }
  char Peek() const { return !failed_ && position_ < text_.size() ? text_[position_] : '\0'; }
  bool Eat(char c) { return Peek() == c && Next() == c; }
  char Next() {
    const char c = Peek();
    failed_ = c == '\0';
    if (!failed_) ++position_;
    return c;
  }

  uint64_t Base62() {
    constexpr std::string_view kDigits =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (Eat('_')) return 0;
    uint64_t value = 0;
    while (!failed_ && !Eat('_')) value = value * kDigits.size() + kDigits.find(Next());
    return value + 1;
  }
  uint64_t OptionalNumber(char tag) { return Eat(tag) ? Base62() + 1 : 0; }

  std::string Identifier() {
    Eat('u');
    size_t size = 0;
    if (!Eat('0')) {
      const auto result =
          std::from_chars(text_.data() + position_, text_.data() + text_.size(), size);
      position_ = result.ptr - text_.data();
      Eat('_');
      if (size == 0 || size > text_.size() - position_) return Fail();
    }
    position_ += size;
    return std::string(text_.substr(position_ - size, size));
  }

  // Runs `production` here, or where a back reference points.
  std::string Nested(Production production) {
    if (failed_ || depth_ == kMaxDepth || output_ > kMaxOutput) return Fail();
    ++depth_;
    std::string text;
    if (Eat('B')) {
      const uint64_t target = Base62();
      if (target >= position_) return Fail();
      const size_t resume = std::exchange(position_, static_cast<size_t>(target));
      text = Nested(production);
      position_ = resume;
    } else {
      text = (this->*production)();
    }
    --depth_;
    output_ += text.size() + 1;
    return text;
  }

  std::string List(Production production, std::string_view separator = ", ") {
    std::string text;
    while (!failed_ && !Eat('E')) {
      const std::string item = (this->*production)();
      if (!text.empty() && !item.empty()) text += separator;
      text += item;
    }
    return text;
  }

  std::string ValuePath() { return Path(&Parser::ValuePath); }
  std::string TypePath() { return Path(&Parser::TypePath); }

  std::string Path(Production self) {
    const char tag = Next();
    if (tag == 'C') {
      OptionalNumber('s');
      return Identifier();
    }
    if (tag == 'N') {
      const char space = Next();
      const std::string parent = Nested(self);
      const uint64_t number = OptionalNumber('s');
      const std::string name = Identifier();
      if (space >= 'a') return name.empty() ? parent : parent + "::" + name;
      return parent + (space == 'C' ? "::{closure" : "::{shim") + (name.empty() ? "" : ":") + name +
             "#" + std::to_string(number) + "}";
    }
    if (tag == 'I') {
      const std::string path = Nested(self);
      const std::string arguments = List(&Parser::Argument);
      if (arguments.empty()) return path;
      return path + (self == &Parser::ValuePath ? "::<" : "<") + arguments + ">";
    }
    if (tag == 'M' || tag == 'X') {  // Where the impl stands is not shown.
      OptionalNumber('s');
      Nested(&Parser::TypePath);
    } else if (tag != 'Y') {
      return Fail();
    }
    std::string text = "<";
    text += Type();
    if (tag != 'M') text.append(" as ").append(Nested(&Parser::TypePath));
    return text + ">";
  }

  std::string Argument() {
    if (OptionalNumber('L') != 0) return {};
    return Eat('K') ? Nested(&Parser::Constant) : Type();
  }

  std::string Constant() {
    const char type = Next();
    if (type == 'p') return "_";
    if (type < 'a' || type == 'e') return Fail();  // Only scalars are read.
    const std::string sign = Eat('n') ? "-" : "";
    uint64_t value = 0;
    const char* start = text_.data() + position_;
    position_ += std::from_chars(start, text_.data() + text_.size(), value, 16).ptr - start;
    if (!Eat('_')) return Fail();
    if (type == 'b') return value != 0 ? "true" : "false";
    return sign + std::to_string(value);
  }

  std::string Trait() {
    std::string text = Nested(&Parser::TypePath);
    while (Eat('p')) {
      if (text.ends_with('>')) {
        text.pop_back();
        text += ", ";
      } else {
        text += '<';
      }
      text.append(Identifier()).append(" = ");
      text.append(Type()).append(">");
    }
    return text;
  }

  std::string FunctionType() {
    OptionalNumber('G');
    Eat('U');
    if (Eat('K') && !Eat('C')) Identifier();
    const std::string parameters = List(&Parser::Type);
    const std::string result = Type();
    return "fn(" + parameters + (result == "()" ? ")" : ") -> " + result);
  }

  std::string Type() { return Nested(&Parser::TypeInPlace); }

  std::string TypeInPlace() {
    if (Peek() >= 'a' && Peek() <= 'z') return std::string(kBasicTypes[Next() - 'a']);
    if (Peek() == 'R' || Peek() == 'Q') {
      const std::string prefix = Next() == 'R' ? "&" : "&mut ";
      OptionalNumber('L');
      return prefix + Type();
    }
    if (Eat('P')) return std::string("*const ").append(Type());
    if (Eat('O')) return std::string("*mut ").append(Type());
    if (Eat('S')) return std::string("[").append(Type()).append("]");
    if (Eat('T')) return std::string("(").append(List(&Parser::Type)).append(")");
    if (Eat('F')) return FunctionType();
    if (Eat('A')) {
      const std::string element = Type();
      return "[" + element + "; " + Nested(&Parser::Constant) + "]";
    }
    if (Eat('D')) {
      OptionalNumber('G');
      const std::string traits = List(&Parser::Trait, " + ");
      OptionalNumber('L');
      return "dyn " + traits;
    }
    return TypePath();
  }

  std::string_view text_;
  size_t position_ = 0;
  size_t output_ = 0;
  int depth_ = 0;
  bool failed_ = false;
};

}  // namespace

std::optional<std::string> DemangleRustV0(std::string_view symbol) {
  return symbol.starts_with("_R") ? Parser(symbol.substr(2)).Parse() : std::nullopt;
}

}  // namespace isoprof
