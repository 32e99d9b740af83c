#include "runtimes/source_maps/source_map.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace isoprof {
namespace {

using Json = nlohmann::json;

// -1 for any other character.
int Base64Digit(char character) {
  static constexpr auto kDigits = [] {
    constexpr std::string_view kAlphabet =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<int8_t, 256> digits{};
    digits.fill(-1);
    for (size_t i = 0; i < kAlphabet.size(); ++i) digits[kAlphabet[i]] = static_cast<int8_t>(i);
    return digits;
  }();
  return kDigits[static_cast<uint8_t>(character)];
}

// Five bits a digit, the lowest first, and the sign in the lowest of all.
std::optional<int64_t> TakeDifference(std::string_view& digits) {
  int64_t bits = 0;
  for (int shift = 0; shift <= 30 && !digits.empty(); shift += 5) {
    const int64_t digit = Base64Digit(digits.front());
    digits.remove_prefix(1);
    if (digit < 0) break;
    bits |= (digit & 31) << shift;
    if (digit < 32) return bits & 1 ? -(bits >> 1) : bits >> 1;
  }
  return std::nullopt;
}

bool IsInWord(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '$';
}

bool EndsWithWord(std::string_view text, std::string_view word) {
  return text.ends_with(word) &&
         (text.size() == word.size() || !IsInWord(text[text.size() - word.size() - 1]));
}

std::string_view WithoutLastSpace(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

// Where a function's name stands, given the text before its parameters: as in `function f(`, `f(`,
// `f = async (` and `f: function* (`.
size_t FindName(std::string_view before, std::string_view name) {
  constexpr std::array<std::string_view, 5> kBetween = {"*", "function", "async", "=", ":"};
  for (size_t next = 0;; ++next) {
    before = WithoutLastSpace(before);
    if (EndsWithWord(before, name)) return before.size() - name.size();
    while (next < kBetween.size() && !before.ends_with(kBetween[next])) ++next;
    if (next == kBetween.size()) return before.npos;
    before.remove_suffix(kBetween[next].size());
  }
}

// A constructor has the name of its class: `class C {` or `C = class {`.
size_t FindClassName(std::string_view before, std::string_view name) {
  constexpr size_t kFurthest = 1 << 16;
  constexpr std::string_view kClass = "class";
  const size_t from = before.size() - std::min(before.size(), kFurthest);
  size_t keyword = before.size();
  do {
    const size_t found = before.substr(from, keyword - from).rfind(kClass);
    if (found == before.npos) return found;
    keyword = from + found;
  } while (!EndsWithWord(before.substr(0, keyword + kClass.size()), kClass) ||
           IsInWord(before[keyword + kClass.size()]));
  const size_t after = keyword + kClass.size() + 1;
  const std::string_view through_name = before.substr(0, after + name.size());
  if (EndsWithWord(through_name, name) && through_name.size() < before.size() &&
      !IsInWord(before[through_name.size()]))
    return after;
  return FindName(before.substr(0, keyword), name);
}

const Json& MemberOf(const Json& object, const char* key) {
  static const Json none;
  const auto found = object.find(key);
  return found == object.end() ? none : *found;
}

std::string TextOf(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

// As in "webpack://app/a.ts" and "node:fs".
bool HasScheme(std::string_view url) {
  const auto end = std::ranges::find_if_not(
      url, [](uint8_t c) { return std::isalnum(c) != 0 || c == '+' || c == '-' || c == '.'; });
  return end != url.end() && *end == ':' && std::isalpha(static_cast<uint8_t>(url[0])) != 0;
}

std::string PathOfSource(const std::string& source, const std::string& folder) {
  const bool is_url = HasScheme(source) || source.find("://") != source.npos;
  if (is_url && !source.starts_with("file://")) return source;
  const std::string path = source.starts_with("file://") ? PathOfUrl(source) : Unescaped(source);
  return (std::filesystem::path(folder) / path).lexically_normal().generic_string();
}

}  // namespace

class SourceMap::Parser {
 public:
  Parser(const Script& script, const std::string& folder) : script_(script), folder_(folder) {}

  Result<SourceMap> Parse(const Json& json) {
    const Json& sections = MemberOf(json, "sections");
    if (!sections.is_array()) ISOPROF_TRY(Add(json, {}));
    for (const Json& section : sections) {
      const Json& line = MemberOf(MemberOf(section, "offset"), "line");
      const Json& column = MemberOf(MemberOf(section, "offset"), "column");
      if (!line.is_number_unsigned() || !column.is_number_unsigned())
        return Error{"a section has no offset"};
      ISOPROF_TRY(Add(MemberOf(section, "map"), {line.get<int32_t>(), column.get<int32_t>()}));
    }
    // Tools make a few slips.
    constexpr size_t kSegmentsOfSlip = 200;
    if (misfits_ * kSegmentsOfSlip > map_.segments_.size())
      return Error{"it does not fit the script that runs, and may be of another build"};
    if (map_.segments_.empty()) return Error{"it maps nothing"};
    std::stable_sort(map_.segments_.begin(), map_.segments_.end(),
                     [](const Segment& a, const Segment& b) { return a.offset < b.offset; });
    return std::move(map_);
  }

 private:
  Status Add(const Json& json, Place start) {
    const Json& mappings = MemberOf(json, "mappings");
    if (MemberOf(json, "version") != 3 || !mappings.is_string())
      return Error{"it is no source map of version 3"};
    // The column in the script; the source, with its line and column; and the name.
    std::array<int64_t, 5> sums = {start.column, std::ssize(map_.sources_), 0, 0,
                                   std::ssize(map_.names_)};
    std::string root = TextOf(MemberOf(json, "sourceRoot"));
    if (!root.empty() && !root.ends_with('/')) root += '/';
    for (const Json& source : MemberOf(json, "sources")) {
      const std::string url = TextOf(source);
      map_.sources_.push_back(url.empty() ? url : PathOfSource(root + url, folder_));
    }
    for (const Json& name : MemberOf(json, "names")) map_.names_.push_back(TextOf(name));

    int64_t line = start.line;
    for (std::string_view rest = mappings.get_ref<const std::string&>(); !rest.empty();) {
      if (rest.front() == ';') ++line, sums[0] = 0;
      if (rest.front() == ';' || rest.front() == ',') {
        rest.remove_prefix(1);
        continue;
      }
      size_t count = 0;
      for (; !rest.empty() && rest.front() != ',' && rest.front() != ';'; ++count) {
        const std::optional<int64_t> difference = TakeDifference(rest);
        if (!difference || count == sums.size()) return Error{"its mappings are damaged"};
        sums[count] += *difference;
      }
      if (!AddSegment(line, sums, count)) return Error{"its mappings are damaged"};
    }
    return {};
  }

  bool AddSegment(int64_t line, const std::array<int64_t, 5>& sums, size_t count) {
    const auto is_number = [](int64_t value) { return value >= 0 && value < INT32_MAX; };
    if (count == 2 || count == 3 || !is_number(line) || !std::ranges::all_of(sums, is_number) ||
        (count > 1 && sums[1] >= std::ssize(map_.sources_)) ||
        (count > 4 && sums[4] >= std::ssize(map_.names_)))
      return false;
    const auto field = [&](size_t at) { return at < count ? static_cast<int32_t>(sums[at]) : -1; };
    const int32_t offset = script_.OffsetOf({static_cast<int32_t>(line), field(0)});
    // A segment starts with a word, unless the map has one for each character.
    const std::string& text = script_.text();
    const bool splits_word = offset > 0 && offset < std::ssize(text) && IsInWord(text[offset]) &&
                             IsInWord(text[offset - 1]) &&
                             (map_.segments_.empty() || map_.segments_.back().offset < offset - 1);
    misfits_ += offset < 0 || splits_word;
    if (offset >= 0) map_.segments_.push_back({offset, field(1), {field(2), field(3)}, field(4)});
    return true;
  }

  const Script& script_;
  const std::string& folder_;
  SourceMap map_;
  size_t misfits_ = 0;
};

Result<SourceMap> SourceMap::Parse(std::string_view json, const Script& script,
                                   const std::string& folder) {
  // A map that is served to browsers may start with a line that keeps it from being run.
  if (json.starts_with(")]}")) json.remove_prefix(std::min(json.find('\n'), json.size()));
  constexpr int kDeepest = 16;
  bool is_too_deep = false;
  const auto keeps = [&](int depth, Json::parse_event_t event, const Json& value) {
    is_too_deep = is_too_deep || depth > kDeepest;
    return !is_too_deep && !(event == Json::parse_event_t::key && value == "sourcesContent");
  };
  const Json parsed = Json::parse(json, keeps, false);
  if (!parsed.is_object() || is_too_deep) return Error{"it is no valid JSON of a source map"};
  return Parser(script, folder).Parse(parsed);
}

const SourceMap::Segment* SourceMap::SegmentAt(int32_t offset) const {
  const auto after = std::partition_point(segments_.begin(), segments_.end(),
                                          [&](const Segment& one) { return one.offset <= offset; });
  return after == segments_.begin() ? nullptr : &*(after - 1);
}

std::optional<SourceMap::Origin> SourceMap::OriginOf(const Script& script, int32_t offset) const {
  const Segment* segment = SegmentAt(offset);
  if (!segment || segment->source < 0 || sources_[segment->source].empty() ||
      segment->offset < offset - script.PlaceOf(offset).column)
    return std::nullopt;
  return Origin{sources_[segment->source], segment->place};
}

std::string SourceMap::NameOf(const Script& script, int32_t start, const std::string& name) const {
  // A name may be "get size", or "exports.parse".
  const size_t last = name.find_last_of(". ") + 1;
  const std::string_view word = std::string_view(name).substr(last);
  const std::string_view before = std::string_view(script.text()).substr(0, start);
  if (word.empty()) return name;
  const size_t at = EndsWithWord(WithoutLastSpace(before), "constructor")
                        ? FindClassName(before, word)
                        : FindName(before, word);
  if (at == before.npos) return name;
  const auto original = [&](size_t from, std::string_view generated) {
    const Segment* segment = SegmentAt(static_cast<int32_t>(from));
    const bool is_named =
        segment && segment->offset == static_cast<int32_t>(from) && segment->name >= 0;
    return is_named ? names_[segment->name] : std::string(generated);
  };
  // V8 calls `C.prototype.f` "C.f".
  std::string owner = name.substr(0, last);
  for (const std::string& written : {owner, owner + "prototype."}) {
    if (owner.find('.') != last - 1 || last == 0 || !EndsWithWord(before.substr(0, at), written))
      continue;
    owner = original(at - written.size(), name.substr(0, last - 1)) + ".";
    break;
  }
  return owner + original(at, word);
}

std::optional<std::string> FromBase64(std::string_view text) {
  std::string bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char character : text.substr(0, text.find('='))) {
    const int digit = Base64Digit(character);
    if (digit < 0) return std::nullopt;
    bits = bits << 6 | digit;
    if ((count += 6) >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

}  // namespace isoprof
