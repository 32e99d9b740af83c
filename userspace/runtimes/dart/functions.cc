#include "runtimes/dart/functions.h"

#include <algorithm>
#include <bit>

#include "runtimes/source_maps/script.h"

namespace isoprof::dart {
namespace {

enum : uint64_t {
  kFunctionName = 24,
  kFunctionOwner = 32,
  kFunctionData = 48,
  kFunctionStart = 96,  // in its source; its end follows
  kClosureParent = 16,
  kClassName = 8,
  kPatchedClass = 8,
  kScriptUrl = 8,
  kScriptLines = 24,
  kListData = 8,
  kListLength = 16,
};

// The VM's own names say what kind of function each is.
std::string NameInSource(std::string name) {
  if (name.starts_with("dyn:")) name.erase(0, 4);
  // A member of an extension is "Extension|member".
  const size_t member = name.find('|', 1) + 1;
  if (member != 0) name[member - 1] = '.';
  const std::string_view kind = std::string_view(name).substr(member);
  if (constexpr std::string_view kNew = "constructor#"; kind.starts_with(kNew))
    return name.erase(member, kNew.size());
  if (kind.starts_with("init:")) return name.erase(member, 5);
  const bool sets = kind.starts_with("set:") || kind.starts_with("set#");
  if (sets || kind.starts_with("get:") || kind.starts_with("get#")) name.erase(member, 4);
  return sets ? name + "=" : name;
}

// A patch class stands for a class, in the functions that come from another file.
uint64_t ScriptOf(const Heap& heap, uint64_t owner) {
  const uint64_t end = heap.ClassOf(owner) == Heap::kPatchClass ? 32 : 112;
  for (uint64_t field = 16; field < end; field += 8) {
    const uint64_t object = heap.Field(owner, field);
    if (heap.ClassOf(object) == Heap::kScript) return object;
  }
  return 0;
}

// The first line starts at 0, so the first byte that is not zero shows how wide the numbers are.
// Dart 2 has the length of each line, and Dart 3 its start.
std::vector<uint32_t> ReadLineStarts(const Heap& heap, uint64_t list) {
  constexpr uint64_t kMostLines = 2'000'000;
  const uint64_t count = heap.Field(list, kListLength) / 2;
  const uint64_t data = heap.Field(list, kListData);
  if (count == 1) return {0};
  const size_t first = heap.memory().Bytes(data, 8).find_first_not_of('\0');
  if (count > kMostLines || first == 0 || first == std::string::npos) return {};
  const size_t width = std::bit_floor(first);
  const std::string bytes = heap.memory().Bytes(data, count * width);
  std::vector<uint32_t> starts(bytes.size() / width);
  for (size_t i = 0; i < starts.size(); ++i)
    bytes.copy(reinterpret_cast<char*>(&starts[i]), width, i * width);
  if (width == 1 || !std::ranges::is_sorted(starts)) {
    for (size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
  }
  return std::ranges::is_sorted(starts) ? starts : std::vector<uint32_t>();
}

}  // namespace

std::string WithoutKeys(std::string_view name) {
  std::string plain;
  while (!name.empty()) {
    const size_t key =
        name[0] == '@' ? std::min(name.find_first_not_of("0123456789", 1), name.size()) : 0;
    if (key <= 1) plain += name[0];
    name.remove_prefix(std::max<size_t>(key, 1));
  }
  return plain;
}

std::string NameOfClass(const Heap& heap, uint64_t klass) {
  if (heap.ClassOf(klass) == Heap::kPatchClass) klass = heap.Field(klass, kPatchedClass);
  if (heap.ClassOf(klass) != Heap::kClass) return {};
  return WithoutKeys(heap.Text(heap.Field(klass, kClassName)));
}

std::string NameOfFunction(const Heap& heap, uint64_t function) {
  constexpr int kDeepestNesting = 32;
  std::string closures;
  for (int depth = 0; depth < kDeepestNesting && heap.ClassOf(function) == Heap::kFunction;
       ++depth) {
    const uint64_t text = heap.Field(function, kFunctionName);
    std::string name = NameInSource(WithoutKeys(heap.Text(text)));
    if (name.empty()) break;
    if (const uint64_t data = heap.Field(function, kFunctionData);
        heap.ClassOf(data) == Heap::kClosureData) {
      function = heap.Field(data, kClosureParent);
      // A method that is used as a value is a closure of the same name within it.
      if (name.starts_with('<') || text != heap.Field(function, kFunctionName))
        closures.insert(0, "." + name);
      continue;
    }
    const std::string klass = NameOfClass(heap, heap.Field(function, kFunctionOwner));
    if (klass.empty()) break;
    if (klass == "::") return name + closures;
    // The class "_Cart&Object&Counted" has copies of the methods of its last mixin.
    if (!name.starts_with(klass + "."))
      return klass.substr(klass.rfind('&') + 1) + "." + name.append(closures);
    if (name.ends_with('.')) name.pop_back();
    return "new " + name.append(closures);
  }
  return {};
}

const std::vector<uint32_t>& Functions::LineStarts(const Heap& heap, uint64_t script,
                                                   const std::string& url) {
  constexpr size_t kMostLines = 4'000'000;
  if (line_count_ > kMostLines) line_starts_.clear(), line_count_ = 0;
  // A file that is loaded again has a new list.
  const uint64_t list = heap.Field(script, kScriptLines);
  std::vector<uint32_t>& starts =
      line_starts_[MixWords({HashOf(url), list, heap.Field(list, kListLength)})];
  if (starts.empty()) {
    starts = ReadLineStarts(heap, list);
    line_count_ += starts.size() + 100;
  }
  return starts;
}

SurveyedCall Functions::CallOf(const Heap& heap, uint64_t function, int32_t offset) {
  NamedFrame frame{NameOfFunction(heap, function)};
  if (frame.function.empty()) return {};
  const uint64_t script = ScriptOf(heap, heap.Field(function, kFunctionOwner));
  const std::string url = heap.Text(heap.Field(script, kScriptUrl));
  const std::vector<uint32_t>& starts = LineStarts(heap, script, url);
  const auto line_of = [&](int32_t at) {
    if (at < 0) return 0U;
    return static_cast<uint32_t>(std::ranges::upper_bound(starts, static_cast<uint32_t>(at)) -
                                 starts.begin());
  };
  const auto start = heap.Field<int32_t>(function, kFunctionStart);
  const auto end = heap.Field<int32_t>(function, kFunctionStart + 4);
  frame.file = PathOfUrl(url);
  // The VM puts the dispatchers that it makes up, such as `_Closure.call`, at offset 0.
  if (end <= 0) return {shared_.Share(std::move(frame))};
  frame.function_line = start <= end ? line_of(start) : 0;
  if (frame.function_line != 0) frame.function_column = start - starts[frame.function_line - 1] + 1;
  // A constructor also runs the initializers of fields, which may stand in another file.
  return {shared_.Share(std::move(frame)), offset >= start && offset <= end ? line_of(offset) : 0};
}

}  // namespace isoprof::dart
