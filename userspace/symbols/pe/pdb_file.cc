#include "symbols/pe/pdb_file.h"

#include <utility>

#include "base/text.h"
#include "symbols/pe/pe_symbols.h"

namespace isoprof {
namespace {

constexpr uint32_t kPdbInfoStream = 1;
constexpr uint32_t kDbiStream = 3;

// Opening a path such as \\host\share would let a binary make the recorder log in to that host.
bool IsOnThisMachine(std::string_view path) {
  const std::string_view drive = BytesAt(path, 1, 2);
  return drive == ":\\" || drive == ":/" ||
         (path.starts_with('/') && path.find_first_of("/\\?", 1) != 1);
}

// The info stream ends with a hash table from the names of streams to their numbers.
std::optional<uint32_t> FindNamedStream(std::string_view info, std::string_view name) {
  const std::string_view names = BytesAt(info, 32, LoadAt<uint32_t>(info, 28));
  uint64_t at = 32 + names.size();
  uint32_t count = LoadAt<uint32_t>(info, at);
  at += 8;
  for (int bit_set = 0; bit_set < 2; ++bit_set) at += 4 + uint64_t{4} * LoadAt<uint32_t>(info, at);
  for (; count > 0 && at + 8 <= info.size(); --count, at += 8) {
    if (TextAt(names, LoadAt<uint32_t>(info, at)) == name) return LoadAt<uint32_t>(info, at + 4);
  }
  return std::nullopt;
}

}  // namespace

std::unique_ptr<PdbFile> PdbFile::Locate(const PeFile& file, const std::string& path,
                                         const FileOpener& opener) {
  const std::optional<CodeView> wanted = file.ReadCodeView();
  if (!wanted || BaseName(wanted->path).empty()) return nullptr;
  std::vector<std::string> places = {path.substr(0, path.size() - BaseName(path).size())};
  places[0] += BaseName(wanted->path);
  if (IsOnThisMachine(wanted->path)) places.push_back(wanted->path);
  for (const std::string& place : places) {
    Result<File> opened = opener(place);
    if (!opened.ok()) continue;
    const Result<BinaryBytes> bytes = BinaryBytes::Of(std::move(*opened));
    std::optional<MsfFile> streams = bytes.ok() ? MsfFile::Open(*bytes) : std::nullopt;
    if (!streams) continue;
    std::unique_ptr<PdbFile> pdb(new PdbFile(file, std::move(*streams)));
    if (pdb->ReadIndex(*wanted)) return pdb;
  }
  return nullptr;
}

bool PdbFile::ReadIndex(const CodeView& wanted) {
  const std::string info = streams_.ReadStream(kPdbInfoStream);
  if (BytesAt(info, 12, 16) != wanted.guid) return false;
  // The info stream has an age too, but tools that edit a PDB after the link raise that one.
  const std::string dbi = streams_.ReadStream(kDbiStream);
  uint64_t at = 64;
  if (dbi.size() < at || LoadAt<uint32_t>(dbi, 8) != wanted.age) return false;
  publics_stream_ = LoadAt<uint16_t>(dbi, 20);

  const auto next_part = [&](size_t size_field) {
    const std::string_view part = BytesAt(dbi, at, LoadAt<uint32_t>(dbi, size_field));
    at += part.size();
    return part;
  };
  ReadUnits(next_part(24));
  ReadContributions(next_part(28));
  for (const size_t unused : {32U, 36U, 40U, 52U}) next_part(unused);
  // With an OMAP stream, a tool moved the code after the link, and these addresses are stale.
  const std::string_view omap = BytesAt(next_part(48), 8, 2);
  if (!omap.empty() && !streams_.ReadStream(LoadAt<uint16_t>(omap, 0)).empty()) return false;

  if (const std::optional<uint32_t> names = FindNamedStream(info, "/names")) {
    const std::string table = streams_.ReadStream(*names);
    strings_ = BytesAt(table, 12, LoadAt<uint32_t>(table, 8));
  }
  return true;
}

void PdbFile::ReadUnits(std::string_view list) {
  constexpr uint64_t kFixedSize = 64;
  for (uint64_t at = 0; at + kFixedSize <= list.size();) {
    const auto field = [&](size_t offset) { return LoadAt<uint32_t>(list, at + offset); };
    units_.push_back({.stream = LoadAt<uint16_t>(list, at + 34),
                      .symbols_size = field(36),
                      .lines_offset = uint64_t{field(36)} + field(40),
                      .lines_size = field(44)});
    at += kFixedSize;
    for (int path = 0; path < 2; ++path) at += TextAt(list, at, list.size()).size() + 1;
    at = (at + 3) / 4 * 4;
  }
}

void PdbFile::ReadContributions(std::string_view list) {
  constexpr uint32_t kLongEntries = 0xeffe0000 + 20140516;
  const size_t step = LoadAt<uint32_t>(list, 0) == kLongEntries ? 32 : 28;
  for (size_t at = 4; at + step <= list.size(); at += step) {
    const PeSection* section = file_.CodeSection(LoadAt<uint16_t>(list, at));
    const auto unit = LoadAt<uint16_t>(list, at + 16);
    if (section == nullptr || unit >= units_.size()) continue;
    const uint64_t start = uint64_t{section->range.address} + LoadAt<uint32_t>(list, at + 4);
    unit_of_address_.Add(start, start + LoadAt<uint32_t>(list, at + 8), unit);
  }
  unit_of_address_.Seal();
}

std::optional<NamedFrame> PdbFile::FindProcedure(uint64_t address) {
  const std::optional<uint32_t> index = unit_of_address_.Find(address);
  if (!index) return std::nullopt;
  Unit& unit = units_[*index];
  if (!unit.loaded) {
    // Any number of units may name the same large stream.
    if (loaded_size_ > streams_.size_limit()) return std::nullopt;
    const std::string stream = streams_.ReadStream(unit.stream);
    loaded_size_ += stream.size();
    const std::string_view symbols = BytesAt(stream, 0, unit.symbols_size);
    unit.loaded = std::make_unique<PdbUnit>(file_, BytesAt(symbols, 4, symbols.size()),
                                            BytesAt(stream, unit.lines_offset, unit.lines_size));
  }
  return unit.loaded->Find(address, strings_);
}

std::vector<Symbol> PdbFile::ReadPublics(std::string& storage) const {
  constexpr uint16_t kPublicRecord = 0x110e;
  storage = streams_.ReadStream(publics_stream_);
  std::vector<Symbol> symbols;
  ForEachSymbolRecord(storage, [&](uint16_t kind, std::string_view fields) {
    if (kind != kPublicRecord) return;
    AppendLabel(file_.CodeSection(LoadAt<uint16_t>(fields, 8)), LoadAt<uint32_t>(fields, 4),
                TextAt(fields, 10), Symbol::Binding::kGlobal, symbols);
  });
  return symbols;
}

}  // namespace isoprof
