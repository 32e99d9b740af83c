#include "symbols/demangle.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "compat/demangle.h"
#include "symbols/demangle_rust.h"

namespace isoprof {
namespace {

constexpr size_t kMaxMangledSize = 4096;

bool IsWordCharacter(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// The length of the balanced parentheses that `text` starts with.
size_t GroupLength(std::string_view text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(') ++depth;
    if (text[i] == ')' && --depth == 0) return i + 1;
  }
  return text.size();
}

// The length of the "operator<<" or the like that `text` starts with. Its signs are no brackets.
size_t OperatorLength(std::string_view text) {
  constexpr size_t kKeyword = std::string_view("operator").size();
  if (text.substr(kKeyword).starts_with("()")) return kKeyword + 2;
  for (std::string_view sign :
       {"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"}) {
    if (text.substr(kKeyword).starts_with(sign)) return kKeyword + sign.size();
  }
  return kKeyword;
}

std::string WithoutSignature(std::string_view text) {
  // Names such as "TLS init function for x" have spaces, but no return type.
  bool in_return_type = text.find('(') != std::string_view::npos;
  std::string name;
  int depth = 0;
  while (!text.empty()) {
    const char c = text[0];
    const char previous = name.empty() ? ' ' : name.back();
    size_t length = 1;
    bool keep = true;
    if (text.starts_with("[abi:")) {
      length = std::min(text.find(']'), text.size() - 1) + 1;
      keep = false;
    } else if (text.starts_with("operator") && !IsWordCharacter(previous) && text.size() > 8 &&
               !IsWordCharacter(text[8])) {
      length = OperatorLength(text);
      if (depth == 0) in_return_type = false;
    } else if (c == '(') {
      length = GroupLength(text);
      if (depth == 0 && previous != ' ' && !text.starts_with("(anonymous namespace)")) {
        keep = in_return_type = false;
        for (std::string_view qualifier : {" const", " volatile", " &&", " &"}) {
          if (text.substr(length).starts_with(qualifier)) length += qualifier.size();
        }
      }
    } else if (c == '<' || c == '{') {
      ++depth;
    } else if (c == '>' || c == '}') {
      --depth;
    } else if (c == ' ' && depth == 0 && in_return_type) {
      name.clear();
      keep = false;
    }
    if (keep) name += text.substr(0, length);
    text.remove_prefix(length);
  }
  return name;
}

// Knows plain functions, constructors and destructors, such as ?Add@Cart@shop@@QEAAXH@Z. The rest
// needs a parser of types, and has a readable name anyway where the PDB is not stripped.
std::optional<std::string> DemangleMicrosoft(std::string_view symbol) {
  const bool special = symbol.starts_with("??0") || symbol.starts_with("??1");
  const size_t start = special ? 3 : 1;
  const size_t end = symbol.find("@@", start);
  if (end == std::string_view::npos || end == start || end > kMaxMangledSize) return std::nullopt;
  std::string name;
  for (const std::string_view part : Split(symbol.substr(start, end - start), "@")) {
    // A digit stands for an earlier name.
    if (!std::all_of(part.begin(), part.end(), IsWordCharacter) || part[0] <= '9')
      return std::nullopt;
    if (special && name.empty()) name = (symbol[2] == '1' ? "~" : "") + std::string(part);
    name = std::string(part) + (name.empty() ? "" : "::") + name;
  }
  return name.empty() ? std::nullopt : std::optional(name);
}

}  // namespace

bool IsMangled(std::string_view symbol) {
  return symbol.starts_with("_Z") || symbol.starts_with("_R");
}

std::string_view WithoutCloneSuffix(std::string_view symbol) {
  for (size_t dot = symbol.find('.', 1); dot != std::string_view::npos;
       dot = symbol.find('.', dot + 1)) {
    const std::string_view suffix = symbol.substr(dot + 1);
    if (suffix == "cold" || suffix == "localalias") return symbol.substr(0, dot);
    // The number tells a clone from a Go method such as `main.part.Read`.
    for (std::string_view kind : {"cold.", "part.", "isra.", "constprop.", "lto_priv.", "llvm.",
                                  "__uniq.", "specialized."}) {
      if (suffix.starts_with(kind) && suffix.find_first_of("0123456789") == kind.size()) {
        return symbol.substr(0, dot);
      }
    }
  }
  return symbol;
}

std::string SignatureOf(std::string_view symbol) {
  const std::string plain(symbol.substr(0, symbol.find('.')));
  if (!plain.starts_with("_Z") || plain.size() > kMaxMangledSize) return {};
  std::string signature = DemangleItanium(plain);
  return signature.find('(') == std::string::npos ? "" : signature;
}

std::string ReadableName(std::string_view symbol) {
  std::string plain(WithoutCloneSuffix(symbol));
  if (plain.starts_with('?')) return DemangleMicrosoft(plain).value_or(plain);
  if (!IsMangled(plain) || plain.size() > kMaxMangledSize) return plain;
  if (auto rust = DemangleRustLegacy(plain)) return *rust;
  if (auto rust = DemangleRustV0(plain)) return *rust;
  std::string name = WithoutSignature(DemangleItanium(plain.substr(0, plain.find('.'))));
  return name.empty() ? plain : name;
}

}  // namespace isoprof
