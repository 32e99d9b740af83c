#include "runtimes/lua/library_names.h"

#include <algorithm>
#include <set>

#include "symbols/binary_bytes.h"

namespace isoprof::lua {
namespace {

constexpr uint64_t kLongestKey = 256;

struct Field {
  uint64_t key;  // a string
  uint64_t value;
  int tag;
};

class Libraries {
 public:
  Libraries(const Layout& layout, TargetMemory& memory) : at_(layout), memory_(memory) {}

  std::vector<Field> FieldsOf(uint64_t table) {
    constexpr int kLargestLog = 16;
    const int log_size = memory_.Load<uint8_t>(table + at_.table_log_size);
    if (memory_.Load<uint8_t>(table + kTagOffset) != kTable || log_size > kLargestLog) return {};
    const std::string nodes = memory_.Bytes(memory_.Load(table + at_.table_nodes),
                                            static_cast<uint64_t>(at_.node_size) << log_size);
    std::vector<Field> fields;
    for (size_t at = 0; at < nodes.size(); at += at_.node_size) {
      if (LoadAt<uint8_t>(nodes, at + at_.node_key_tag) == kShortString + kIsObject)
        fields.push_back({LoadAt<uint64_t>(nodes, at + at_.node_key), LoadAt<uint64_t>(nodes, at),
                          LoadAt<uint8_t>(nodes, at + kTagOffset)});
    }
    return fields;
  }

  std::string KeyOf(const Field& field) {
    return ReadString(at_, memory_, field.key, kLongestKey).value_or("");
  }

  uint64_t TableIn(uint64_t table, std::string_view key) {
    for (const Field& field : FieldsOf(table)) {
      if (field.tag == kTable + kIsObject && KeyOf(field) == key) return field.value;
    }
    return 0;
  }

  // The first in the alphabet, if it has several.
  std::string KeyOfFunction(uint64_t table, uint64_t function) {
    std::set<std::string> keys;
    for (const Field& field : FieldsOf(table)) {
      const bool is_closure = field.tag == kCClosure + kIsObject;
      if (is_closure ? memory_.Load(field.value + at_.closure_function) == function
                     : field.tag == kCFunction && field.value == function)
        keys.insert(KeyOf(field));
    }
    return keys.empty() ? "" : *keys.begin();
  }

 private:
  const Layout& at_;
  TargetMemory& memory_;
};

// Other modules and the globals may hold a standard function under a name of their own.
int RankOf(std::string_view module) {
  constexpr std::string_view kStandard[] = {"coroutine", "debug",  "io",    "math", "os",
                                            "package",   "string", "table", "utf8"};
  return std::ranges::count(kStandard, module) != 0 ? 0 : module == "_G" ? 1 : 2;
}

}  // namespace

std::optional<std::string> ReadString(const Layout& layout, TargetMemory& memory, uint64_t string,
                                      uint64_t most) {
  const std::string header = memory.Bytes(string, layout.string_text);
  const int tag = LoadAt<uint8_t>(header, kTagOffset);
  const uint64_t size = tag == kShortString ? LoadAt<uint8_t>(header, layout.string_short_length)
                                            : LoadAt<uint64_t>(header, layout.string_long_length);
  if ((tag != kShortString && tag != kLongString) || size > most) return std::nullopt;
  std::string text = memory.Bytes(string + layout.string_text, size);
  return text.size() == size ? std::optional(std::move(text)) : std::nullopt;
}

std::string NameInLibraries(const Layout& layout, TargetMemory& memory, uint64_t global,
                            uint64_t function) {
  Libraries libraries(layout, memory);
  const uint64_t registry = memory.Load(global + layout.global_registry);
  std::set<std::pair<int, std::string>> names;
  for (const Field& module : libraries.FieldsOf(libraries.TableIn(registry, "_LOADED"))) {
    if (module.tag != kTable + kIsObject) continue;
    std::string name = libraries.KeyOfFunction(module.value, function);
    if (name.empty()) continue;
    const std::string prefix = libraries.KeyOf(module);
    names.emplace(RankOf(prefix), prefix == "_G" ? name : name.insert(0, prefix + "."));
  }
  if (!names.empty()) return names.begin()->second;
  const std::string method = libraries.KeyOfFunction(
      libraries.TableIn(libraries.TableIn(registry, "FILE*"), "__index"), function);
  return method.empty() ? "" : "file:" + method;
}

}  // namespace isoprof::lua
