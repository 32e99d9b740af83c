#include "runtimes/v8/functions.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace isoprof::v8 {
namespace {

constexpr size_t kMostSourceUnits = 64 << 20;
constexpr size_t kMostNameUnits = 1 << 16;
constexpr size_t kMostCachedBytes = 24 << 20;
constexpr size_t kBytesOfEntry = 200;
constexpr int kDebugInfoScript = 24;

}  // namespace

// As the recipe makes it.
std::optional<uint64_t> Functions::FingerprintOf(uint64_t shared) {
  const Layout& layout = heap_.layout();
  if (heap_.TypeOf(shared) != layout.shared_type) return std::nullopt;
  if (layout.has_unique_ids) return heap_.Field(shared, layout.shared_literal);
  const uint64_t id = heap_.Field(heap_.Field(shared, layout.shared_script), kScriptId);
  return uint64_t{heap_.Field<uint32_t>(shared, layout.shared_literal)} << 32 | id >> 32;
}

std::shared_ptr<const Function> Functions::Find(const Sighting& seen, uint64_t& shared) {
  const auto is_it = [&] { return FingerprintOf(shared) == seen.fingerprint; };
  shared = seen.shared;
  // The collector may have moved the function, and left the closure where it was.
  if (!is_it()) shared = heap_.Field(seen.closure, heap_.layout().function_shared);
  if (shared != seen.shared && !is_it()) shared = 0;
  const auto known = functions_.find({isolate_, seen.shared, seen.fingerprint});
  if (known != functions_.end()) return known->second;
  std::shared_ptr<const Function> function = At(shared);
  return function && function->fingerprint == seen.fingerprint ? function : nullptr;
}

std::shared_ptr<const Function> Functions::At(uint64_t shared) {
  const Layout& layout = heap_.layout();
  shared = Heap::AddressOf(shared) | 1;
  const std::optional<uint64_t> fingerprint = FingerprintOf(shared);
  if (!fingerprint) return nullptr;
  const std::tuple key(isolate_, shared, *fingerprint);
  if (const auto known = functions_.find(key); known != functions_.end()) return known->second;

  Limit();
  Function function{.fingerprint = *fingerprint};
  if (!ReadNameAndStart(shared, function)) return nullptr;
  uint64_t script = heap_.Field(shared, layout.shared_script);
  if (heap_.TypeOf(script) == layout.debug_info_type)
    script = heap_.Field(script, kDebugInfoScript);
  function.script = ScriptAt(script);
  if (!function.script || !CouldHaveName(script, function.name)) return nullptr;
  // A collection may have come in between.
  if (FingerprintOf(shared) != fingerprint) return nullptr;
  bytes_ += kBytesOfEntry + function.name.size();
  return functions_[key] = std::make_shared<Function>(std::move(function));
}

// A function that has died keeps its fingerprint until its room is taken, and another string may
// take that of its name first. It is mostly small scripts that die, and their text shows whether
// the name's words are theirs. V8 makes up the names in angle brackets.
bool Functions::CouldHaveName(uint64_t script, const std::string& name) {
  constexpr size_t kMostUnits = 16 << 10;
  if (name.empty() || name.find('<') != std::string::npos) return true;
  const std::string source = heap_.Text(heap_.Field(script, kScriptSource), kMostUnits);
  const auto is_in_word = [](uint8_t byte) { return std::isalnum(byte) != 0; };
  for (auto word = name.begin(); !source.empty() && word != name.end();) {
    word = std::find_if(word, name.end(), is_in_word);
    const auto end = std::find_if_not(word, name.end(), is_in_word);
    if (source.find(std::string_view(word, end)) == std::string::npos) return false;
    word = end;
  }
  return true;
}

bool Functions::ReadNameAndStart(uint64_t shared, Function& function) {
  constexpr int kBitsOfFunctionKind = 31, kFirstInitializer = 24;
  const Layout& layout = heap_.layout();
  const uint64_t scope = heap_.Field(shared, layout.shared_scope);
  if (heap_.TypeOf(scope) != layout.scope_type) return false;
  // The first function is the script's top level. A module's scope has more slots than others.
  if (heap_.Field<int32_t>(shared, layout.shared_literal) == 0) return function.start = 0, true;
  if (!ReadScope(scope, function)) return false;
  // The scope of a class's initializers has the class's name, as the constructor has.
  const int kind = heap_.Field<uint8_t>(shared, layout.shared_literal - 4) & kBitsOfFunctionKind;
  if (kind >= kFirstInitializer) {
    function.name = kind < layout.static_initializer ? "<instance_members_initializer>"
                                                     : "<static_initializer>";
  }
  return true;
}

// After its locals, a function's scope has its name, a slot, the name that V8 has inferred, and in
// older versions its start. Its flags say which of those there are.
bool Functions::ReadScope(uint64_t scope, Function& function) {
  constexpr uint64_t kNameBits = 3 << 12;
  constexpr uint64_t kInferredNameBit = 1 << 14;
  constexpr int64_t kMostListedLocals = 74;
  const Layout& layout = heap_.layout();
  const auto slot = [&](int64_t index) { return heap_.Field(scope, 8 + 8 * index); };
  const bool starts_with_place = layout.scope_first_local > 3;
  const uint64_t flags = starts_with_place ? slot(0) : slot(0) >> 32;
  if (!(flags & kNameBits)) return false;
  const int64_t locals = SmallInteger(slot(2));
  int64_t at = layout.scope_first_local + (locals > kMostListedLocals ? 1 : locals) + locals;
  std::optional<std::u16string> name = TextOf(scope, 8 + 8 * at, kMostNameUnits);
  at += 2;
  if (flags & kInferredNameBit) {
    if (name && name->empty()) name = TextOf(scope, 8 + 8 * at, kMostNameUnits);
    ++at;
  }
  if (!name) return false;
  function.name = Utf8Of(*name);
  const uint64_t start = slot(starts_with_place ? 3 : at);
  function.start = SmallInteger(start);
  return !IsPointer(start);
}

// Empty if the field holds no string, or too long a one. Nothing if the collector was moving it.
std::optional<std::u16string> Functions::TextOf(uint64_t object, int64_t field, size_t most) {
  const uint64_t value = heap_.Field(object, field);
  std::optional<std::u16string> text = heap_.Units(value, most);
  if (!text && heap_.IsNoStringOfAtMost(value, most)) text.emplace();
  return heap_.Field(object, field) == value && !heap_.memory().is_spent() ? text : std::nullopt;
}

std::shared_ptr<const Script> Functions::ScriptAt(uint64_t script) {
  if (heap_.TypeOf(script) != heap_.layout().script_type) return nullptr;
  const int32_t id = SmallInteger(heap_.Field(script, kScriptId));
  if (const auto known = scripts_.find({isolate_, id}); known != scripts_.end())
    return known->second;
  const std::optional<std::u16string> url = TextOf(script, kScriptSourceUrl, kMostNameUnits);
  const std::optional<std::u16string> own = TextOf(script, kScriptName, kMostNameUnits);
  Place origin{SmallInteger(heap_.Field(script, kScriptLineOffset)),
               SmallInteger(heap_.Field(script, kScriptColumnOffset))};
  const std::optional<std::u16string> text = TextOf(script, kScriptSource, kMostSourceUnits);
  if (!url || !own || !text || heap_.TypeOf(script) != heap_.layout().script_type ||
      SmallInteger(heap_.Field(script, kScriptId)) != id)
    return nullptr;

  const std::string name = Utf8Of(url->empty() ? *own : *url);
  // The offsets place the text in the file of its own name, and not in the one that it names.
  if (!url->empty()) origin = {};
  const size_t hash =
      std::hash<std::u16string>()(*text) + origin.line + (size_t{1} << 32) * origin.column;
  std::shared_ptr<const Script>& twin = twins_[{name, hash}];
  if (!twin) {
    twin = std::make_shared<Script>(name, *text, origin);
    bytes_ += twin->bytes();
  }
  bytes_ += 2 * kBytesOfEntry;
  return scripts_[{isolate_, id}] = twin;
}

uint64_t Functions::BytecodeOf(uint64_t shared) {
  const Layout& layout = heap_.layout();
  uint64_t data = heap_.Field(shared, 8);
  if (heap_.TypeOf(data) == layout.code_type) data = heap_.Field(data, layout.code_data);
  if (heap_.TypeOf(data) == layout.interpreter_data_type) data = heap_.Field(data, 8);
  return heap_.TypeOf(data) == layout.bytecode_type ? data : 0;
}

// Large scripts stay, since they are dear to read again, and so are their source maps.
void Functions::Limit() {
  if (bytes_ < kMostCachedBytes + large_bytes_) return;
  constexpr size_t kLargeScript = 1 << 20;
  constexpr size_t kMostLargeBytes = 256 << 20;
  functions_.clear();
  scripts_.clear();
  large_bytes_ = 0;
  std::erase_if(twins_, [&](const auto& twin) {
    const size_t size = twin.second->bytes();
    const bool stays = size >= kLargeScript && large_bytes_ + size <= kMostLargeBytes;
    large_bytes_ += stays ? size : 0;
    return !stays;
  });
  bytes_ = large_bytes_;
}

void Functions::ForgetIsolate() {
  functions_.erase(functions_.lower_bound({isolate_, 0, 0}),
                   functions_.lower_bound({isolate_ + 1, 0, 0}));
  scripts_.erase(scripts_.lower_bound({isolate_, INT32_MIN}),
                 scripts_.lower_bound({isolate_ + 1, INT32_MIN}));
}

}  // namespace isoprof::v8
