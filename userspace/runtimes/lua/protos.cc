#include "runtimes/lua/protos.h"

#include <fmt/format.h>

#include "base/text.h"
#include "runtimes/lua/library_names.h"
#include "runtimes/lua/tick.h"
#include "symbols/binary_bytes.h"

namespace isoprof::lua {
namespace {

constexpr uint64_t kLargestSource = 4 << 20;

// The source is "@" and a path, "=" and any name, or the chunk's own text.
std::string ChunkName(std::string_view source) {
  constexpr size_t kShown = 40;
  if (source.starts_with('@') || source.starts_with('='))
    return std::string(source.substr(1, kLongestScriptName));
  const std::string_view start = source.substr(0, std::min(source.find_first_of("\r\n"), kShown));
  return fmt::format("[string \"{}{}\"]", start, start == source ? "" : "...");
}

}  // namespace

isoprof_recipe ProtoDescriber::FingerprintRecipe() const { return WriteFingerprintRecipe(at_); }

std::optional<ScriptFunction> ProtoDescriber::Read(TargetMemory& memory, const SeenFrame& seen) {
  if (seen.extra == kIsInC) return ScriptFunction{.is_whole = true};
  const std::string proto = memory.Bytes(seen.address, at_.proto_source + 8);
  if (proto.empty()) return std::nullopt;
  const auto string = LoadAt<uint64_t>(proto, at_.proto_source);
  const std::optional<std::string> whole =
      string != 0 ? ReadString(at_, memory, string, kLargestSource) : "=?";
  // Only a chunk's own text can be so long.
  const std::string source = whole ? *whole : memory.Bytes(string + at_.string_text, 64);
  if (!whole && source.empty()) return std::nullopt;
  const Definition definition{LoadAt<uint32_t>(proto, at_.proto_line),
                              LoadAt<uint32_t>(proto, at_.proto_last_line),
                              LoadAt<uint8_t>(proto, at_.proto_parameters)};
  ScriptFunction function{.frame = {.file = ChunkName(source), .function_line = definition.line},
                          .end = LoadAt<uint32_t>(proto, at_.proto_length),
                          .code = LoadAt<uint64_t>(proto, at_.proto_code)};
  std::string& name = function.frame.function;
  if (definition.line == 0) name = "main chunk";
  in_file_ = source.starts_with('@') ? definition : Definition();
  if (name.empty() && whole && !source.starts_with('@')) name = NameInSource(source, definition);
  if (name.empty()) {
    const std::string& file = function.frame.file;
    name = fmt::format("function <{}:{}>", source.starts_with('@') ? BaseName(file) : file,
                       definition.line);
  }
  function.is_whole = ReadLines(memory, proto, function) && whole;
  return function;
}

// 5.3 has a line for each instruction. 5.4 has the differences, and now and then an anchor instead.
bool ProtoDescriber::ReadLines(TargetMemory& memory, std::string_view proto,
                               ScriptFunction& function) const {
  const uint64_t count = LoadAt<uint32_t>(proto, at_.proto_line_count);
  const uint64_t size = count * (at_.is_5_3() ? 4 : 1);
  const uint64_t anchor_size =
      at_.is_5_3() ? 0 : uint64_t{8} * LoadAt<uint32_t>(proto, at_.proto_anchor_count);
  if (size + anchor_size > kLargestLineTable) return false;
  const std::string lines = memory.Bytes(LoadAt<uint64_t>(proto, at_.proto_lines), size);
  const std::string anchors = memory.Bytes(LoadAt<uint64_t>(proto, at_.proto_anchors), anchor_size);
  if (lines.size() != size || anchors.size() != anchor_size) return false;
  int64_t line = function.frame.function_line;
  for (uint64_t position = 0, next_anchor = 0; position < count; ++position) {
    if (at_.is_5_3()) {
      line = LoadAt<int32_t>(lines, 4 * position);
    } else if (const auto change = LoadAt<int8_t>(lines, position); change != INT8_MIN) {
      line += change;
    } else {
      line = LoadAt<int32_t>(anchors, 8 * next_anchor++ + 4);
    }
    function.AddLine(position, line);
  }
  return true;
}

void ProtoDescriber::Complete(ScriptFunction& function, TargetMemory& memory, const FileView& files,
                              const SeenFrame& seen, uint64_t global) {
  // A file's time lags by up to a tick of the scheduler, and a process's start is as coarse.
  constexpr int64_t kError = 20 * kMillisecond;
  std::string& name = function.frame.function;
  if (seen.extra == kIsInC) name = NameInLibraries(at_, memory, global, seen.address);
  if (seen.extra == kIsInC || in_file_.line == 0) return;
  const std::string& path = function.frame.file;
  if (!path.starts_with('/') && origin_->working_folder.empty()) return;
  const Result<File> file =
      files.OpenOlder(path.starts_with('/') ? path : origin_->working_folder + "/" + path,
                      origin_->started_unix_ns + kError);
  const Result<uint64_t> size = file.ok() ? file->Size() : file.error();
  if (!size.ok() || *size > kLargestSource) return;
  if (std::string found = NameInSource(ReadPart(*file, 0, *size), in_file_); !found.empty())
    name = std::move(found);
}

}  // namespace isoprof::lua
