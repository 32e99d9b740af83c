#include "runtimes/source_maps/source_maps.h"

#include <filesystem>

#include "base/text.h"
#include "base/units.h"

namespace isoprof {
namespace {

constexpr uint64_t kLargestMap = 256 << 20;

std::string FolderOf(const std::string& path) {
  return std::filesystem::path(path).parent_path().generic_string();
}

Result<SourceMap> ReadInline(const Script& script) {
  const std::string_view url = script.map_url();
  const size_t comma = std::min(url.find(','), url.size() - 1);
  const std::optional<std::string> json = url.substr(0, comma).ends_with(";base64")
                                              ? FromBase64(url.substr(comma + 1))
                                              : Unescaped(url.substr(comma + 1));
  if (!json) return Error{"it is no valid base64"};
  return SourceMap::Parse(*json, script, FolderOf(script.name()));
}

Result<std::string> ReadAll(const FileView& files, const std::string& path) {
  ISOPROF_ASSIGN(const File file, files.Open(path));
  ISOPROF_ASSIGN(const uint64_t size, file.Size());
  if (size > kLargestMap) return Error{"it is larger than " + FormatSize(kLargestMap)};
  std::string bytes(size, '\0');
  ISOPROF_TRY(file.ReadAt(0, bytes));
  return bytes;
}

// A new build may have the shape of the one that runs, so that its map seems to fit.
bool WasRebuilt(const Script& script, const FileView& files) {
  if (!script.name().starts_with('/')) return false;
  Result<std::string> now = ReadAll(files, script.name());
  if (!now.ok()) return false;
  // The script's text keeps only what is ASCII.
  const auto is_not_kept = [](uint8_t byte) { return byte >= 0x80 || byte == '_'; };
  std::string then = script.text();
  std::erase_if(then, is_not_kept);
  std::erase_if(*now, is_not_kept);
  return !now->starts_with(then);
}

Result<SourceMap> ReadMap(const Script& script, const FileView& files) {
  const std::string& url = script.map_url();
  if (url.starts_with("data:")) return ReadInline(script);
  const bool is_file_url = url.starts_with("file://");
  if (!is_file_url && (url.find("://") != url.npos || url.starts_with("//")))
    return Error{"it is at " + Printable(url.substr(0, 200)) + ", and isoprof fetches nothing"};
  const std::string path =
      (std::filesystem::path(FolderOf(script.name())) /
       (is_file_url ? PathOfUrl(url) : Unescaped(url.substr(0, url.find_first_of("?#")))))
          .generic_string();
  if (!path.starts_with('/')) return Error{"the script is no file, so its map cannot be found"};
  ISOPROF_ASSIGN(const std::string json, ReadAll(files, path));
  if (WasRebuilt(script, files))
    return Error{
        "the script's file has changed since it was loaded, so the map is another build's"};
  return SourceMap::Parse(json, script, FolderOf(path));
}

void SetStart(NamedFrame& frame, const std::string& file, Place place) {
  frame.file = frame.function_file = file;
  frame.function_line = place.line + 1;
  frame.function_column = place.column + 1;
}

}  // namespace

bool SourceMaps::Locate(const std::shared_ptr<const Script>& script, int32_t start, int32_t offset,
                        NamedFrame& frame) {
  frame.file = script->name();
  if (!script->Has(start)) return true;
  SetStart(frame, script->name(), script->InFile(script->PlaceOf(start)));
  if (script->Has(offset)) frame.line = script->InFile(script->PlaceOf(offset)).line + 1;
  if (script->map_url().empty()) return true;

  Reading& reading = maps_[script];
  if (!reading) {
    reading = host_.files().PostAside(
        [script](const TargetFiles::View& view) { return ReadMap(*script, *view); });
    reading_.emplace_back(script->name(), reading);
  }
  if (!reading->is_over()) return false;
  if (!reading->result() || !reading->result()->ok()) return true;
  const SourceMap& map = **reading->result();
  const auto running = script->Has(offset) ? map.OriginOf(*script, offset) : std::nullopt;
  // A script's top level, and code that a tool has added, start in no source.
  if (const auto origin = start == 0 ? std::nullopt : map.OriginOf(*script, start)) {
    SetStart(frame, origin->file, origin->place);
    frame.function = map.NameOf(*script, start, frame.function);
    frame.line = 0;
  }
  if (running) {
    frame.file = running->file;
    frame.line = running->place.line + 1;
  }
  return true;
}

bool SourceMaps::TakeIn() {
  // Packages often name a map that they do not ship.
  constexpr size_t kMostNotes = 3;
  const size_t before = reading_.size();
  for (; !reading_.empty() && reading_.front().second->is_over(); reading_.pop_front()) {
    const Result<SourceMap>* map = reading_.front().second->result();
    if (!map || map->ok()) continue;
    host_.tables().Tally("source_maps.not_used");
    if (++failures_ > kMostNotes) continue;
    host_.tables().Note(
        Printable(reading_.front().first) +
        " keeps its generated names, since its source map cannot be used: " + map->error().message);
  }
  if (maps_.size() > sweep_at_) {
    std::erase_if(maps_, [](const auto& map) { return map.first.expired(); });
    sweep_at_ = 2 * maps_.size();
  }
  return reading_.size() != before;
}

}  // namespace isoprof
