#include "runtimes/ruby/iseqs.h"

#include <algorithm>

#include "runtimes/ruby/tick.h"
#include "symbols/binary_bytes.h"

namespace isoprof::ruby {
namespace {

// The index says at which positions the next entry of the table begins. For each of the first 54 it
// has a count of 7 bits, nine to a word. Blocks follow, each with two words of sums and 512 bits.
constexpr uint64_t kCounted = 54, kBlockBits = 512, kBlockBytes = 80;

uint64_t SizeOfIndex(uint64_t length) {
  if (length < kCounted) return (length + 8) / 9 * 8;
  return kCounted / 9 * 8 + (length - kCounted + kBlockBits - 1) / kBlockBits * kBlockBytes;
}

// `before` is the count for the position before this one.
uint64_t CountUpTo(std::string_view index, uint64_t position, uint64_t before) {
  if (position < kCounted)
    return LoadAt<uint64_t>(index, position / 9 * 8) >> position % 9 * 7 & 0x7f;
  const uint64_t bit = position - kCounted;
  const uint64_t byte =
      kCounted / 9 * 8 + bit / kBlockBits * kBlockBytes + 16 + bit % kBlockBits / 8;
  return before + (LoadAt<uint8_t>(index, byte) >> bit % 8 & 1);
}

}  // namespace

std::optional<std::string> ReadString(const Layout& layout, TargetMemory& memory, uint64_t string) {
  const std::string header = memory.Bytes(string, layout.string_pointer + 8);
  const auto flags = LoadAt<uint64_t>(header, 0);
  const bool is_embedded = !(flags & kIsNotEmbedded);
  const uint64_t length = is_embedded && layout.has_short_strings()
                              ? flags >> 14 & 0x1f
                              : LoadAt<uint64_t>(header, layout.string_length);
  if ((flags & kTypeMask) != kString || length > kLongestScriptName) return std::nullopt;
  std::string text = memory.Bytes(is_embedded ? string + layout.string_embedded
                                              : LoadAt<uint64_t>(header, layout.string_pointer),
                                  length);
  return text.size() == length ? std::optional(std::move(text)) : std::nullopt;
}

isoprof_recipe IseqDescriber::FingerprintRecipe() const { return WriteFingerprintRecipe(at_); }

std::optional<ScriptFunction> IseqDescriber::Read(TargetMemory& memory, const SeenFrame& seen) {
  const std::string body =
      memory.Bytes(memory.Load(seen.address + at_.iseq_body), at_.body_method + 8);
  auto path = LoadAt<uint64_t>(body, at_.body_path);
  if ((memory.Load(path) & kTypeMask) == kArray) path = memory.Load(path + at_.array_embedded);
  std::optional<std::string> name = ReadString(at_, memory, LoadAt<uint64_t>(body, at_.body_label));
  std::optional<std::string> file = ReadString(at_, memory, path);
  if (!name || !file) return std::nullopt;
  // In 3.1 it is one of Ruby's own integers.
  const int32_t line = LoadAt<int32_t>(body, at_.body_line) >> (at_.version == 301);
  ScriptFunction function{.frame = {.function = name->empty() ? "[no name]" : std::move(*name),
                                    .file = std::move(*file),
                                    .function_line = static_cast<uint32_t>(std::max(line, 0))},
                          .end = LoadAt<uint32_t>(body, at_.body_length),
                          .code = LoadAt<uint64_t>(body, at_.body_code)};
  function.handler = memory.Load(function.code);
  function.is_whole = ReadLines(memory, body, function);
  return function;
}

bool IseqDescriber::ReadLines(TargetMemory& memory, std::string_view body,
                              ScriptFunction& function) const {
  const uint64_t count = LoadAt<uint32_t>(body, at_.body_info_count);
  if (count * at_.info_size > kLargestLineTable || function.end > kLargestLineTable) return false;
  const std::string infos =
      memory.Bytes(LoadAt<uint64_t>(body, at_.body_infos), count * at_.info_size);
  const std::string index =
      memory.Bytes(LoadAt<uint64_t>(body, at_.body_info_index), SizeOfIndex(function.end));
  if (infos.empty() || index.empty()) return false;
  for (uint64_t position = 0, entries = 0; position < function.end; ++position) {
    entries = CountUpTo(index, position, entries);
    function.AddLine(position, LoadAt<int32_t>(infos, (entries - 1) * at_.info_size));
  }
  return true;
}

void IseqDescriber::Complete(ScriptFunction& function, TargetMemory& memory, const FileView&,
                             const SeenFrame& seen, uint64_t) {
  if (seen.extra == 0) return;
  std::string& name = function.frame.function;
  // From 3.4 on, code from `eval` has this label, and Ruby shows its method's instead.
  constexpr std::string_view kEval = "<compiled>";
  if (name.ends_with(kEval)) {
    const uint64_t body = memory.Load(seen.address + at_.iseq_body);
    const uint64_t method = memory.Load(memory.Load(body + at_.body_method) + at_.iseq_body);
    const std::optional<std::string> label =
        ReadString(at_, memory, memory.Load(method + at_.body_label));
    if (!label || memory.Load(body + at_.body_code) != function.code) return;
    name.replace(name.size() - kEval.size(), kEval.size(), *label);
  }
  const size_t inside = name.rfind(" in ");
  const size_t at = inside == std::string::npos ? 0 : inside + 4;
  // A block that has become a method keeps the label of the place where it stands.
  if (name[at] != '<' || name.size() - at <= 3) name.insert(at, PrefixOf(memory, seen.extra));
}

std::string IseqDescriber::PrefixOf(TargetMemory& memory, uint64_t owner) const {
  const auto type_of = [&](uint64_t object) { return memory.Load(object) & kTypeMask; };
  const bool is_singleton = type_of(owner) == kClass && memory.Load(owner) & at_.singleton_flag;
  if (is_singleton) owner = memory.Load(owner + at_.class_attached);
  if (type_of(owner) != kClass && type_of(owner) != kModule) return {};
  const std::string path =
      ReadString(at_, memory, memory.Load(owner + at_.class_path)).value_or("");
  // A class without a name has its address there.
  return path.empty() || path.starts_with('#') ? "" : path + (is_singleton ? '.' : '#');
}

}  // namespace isoprof::ruby
