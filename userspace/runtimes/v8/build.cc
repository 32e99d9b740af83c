#include "runtimes/v8/build.h"

#include <algorithm>
#include <cctype>
#include <functional>

#include "symbols/binary_bytes.h"

namespace isoprof::v8 {
namespace {

class Sections {
 public:
  Sections(const ByteSource& file, const Binary& binary)
      : file_(file), binary_(binary), constants_(binary.SectionNamed(".rodata")) {}

  const FileSection& constants() const { return constants_; }
  FileSection Named(std::string_view name) const { return binary_.SectionNamed(name); }

  // `at` counts from the section's start. It gives fewer bytes at the section's end.
  std::string Read(const FileSection& section, uint64_t at, uint64_t size) const {
    return ReadPart(file_, section.offset + at,
                    at < section.size ? std::min(size, section.size - at) : 0);
  }

  // The first place of each text, or nothing. It reads no further than it must.
  std::vector<std::optional<uint64_t>> Find(const FileSection& section,
                                            const std::vector<std::string_view>& texts) const {
    constexpr uint64_t kPiece = 256 << 10;
    constexpr uint64_t kOverlap = 64;
    constexpr uint64_t kFurthest = 128 << 20;
    std::vector<std::optional<uint64_t>> places(texts.size());
    for (uint64_t at = 0; at < std::min(section.size, kFurthest); at += kPiece) {
      const std::string piece = Read(section, at, kPiece + kOverlap);
      for (size_t i = 0; i < texts.size(); ++i) {
        if (places[i]) continue;
        const auto found =
            std::search(piece.begin(), piece.end(),
                        std::boyer_moore_horspool_searcher(texts[i].begin(), texts[i].end()));
        if (found != piece.end()) places[i] = at + (found - piece.begin());
      }
      if (piece.empty() || std::count(places.begin(), places.end(), std::nullopt) == 0) break;
    }
    return places;
  }

 private:
  const ByteSource& file_;
  const Binary& binary_;
  const FileSection constants_;
};

constexpr size_t kMostBuiltins = 8192;
constexpr size_t kEntrySize = 24;  // of V8's table of builtins, and of a relocation

// The addresses of the names in V8's table of builtins, and of whatever follows it. The table
// starts with `first`. In a file that can be loaded anywhere, its pointers stand in the
// relocations.
std::vector<uint64_t> FindNamePointers(const Sections& sections, uint64_t first) {
  const std::string_view wanted(reinterpret_cast<const char*>(&first), sizeof first);
  std::vector<uint64_t> pointers;
  const FileSection relocations = sections.Named(".rela.dyn");
  if (const auto addend = sections.Find(relocations, {wanted})[0]; addend >= 16) {
    const std::string entries =
        sections.Read(relocations, *addend - 16, 2 * kMostBuiltins * kEntrySize);
    const auto table = LoadAt<uint64_t>(entries, 0);
    for (size_t at = 0; at < entries.size(); at += kEntrySize) {
      if (LoadAt<uint64_t>(entries, at) == table + pointers.size() * kEntrySize)
        pointers.push_back(LoadAt<uint64_t>(entries, at + 16));
    }
    return pointers;
  }
  for (const FileSection& section : {sections.Named(".data.rel.ro"), sections.constants()}) {
    const auto table = sections.Find(section, {wanted})[0];
    if (!table) continue;
    const std::string entries = sections.Read(section, *table, kMostBuiltins * kEntrySize);
    for (size_t at = 0; at < entries.size(); at += kEntrySize)
      pointers.push_back(LoadAt<uint64_t>(entries, at));
    break;
  }
  return pointers;
}

// The table ends with the bytecodes' handlers, of which there are hundreds.
void ReadBuiltins(const Sections& sections, uint64_t first_name, Build& build) {
  constexpr size_t kFewestHandlers = 100;
  constexpr size_t kLongestName = 128;
  const FileSection& constants = sections.constants();
  for (const uint64_t pointer : FindNamePointers(sections, constants.address + first_name)) {
    const std::string bytes = sections.Read(constants, pointer - constants.address, kLongestName);
    const std::string_view name = TextAt(bytes, 0);
    if (!name.ends_with("Handler")) {
      if (name.empty() || build.builtins.size() - build.first_handler >= kFewestHandlers) break;
      build.first_handler = build.builtins.size() + 1;
    }
    build.builtins.emplace_back(name);
  }
  if (build.builtins.size() - build.first_handler < kFewestHandlers) build.builtins.clear();
}

// Each row starts with four prefixes, and then the debugger's bytecodes of no to four operands.
constexpr std::string_view kFirstSizes = "\1\1\1\1\1\2\3\4\5";
constexpr std::string_view kFirstWideSizes = "\1\1\1\1\1\3\5\7\11";

std::string ReadBytecodeSizes(const Sections& sections, uint64_t at) {
  constexpr size_t kMostBytecodes = 256;
  const std::string rows = sections.Read(sections.constants(), at, 3 * kMostBytecodes);
  const size_t count = rows.find(kFirstWideSizes);
  return count <= kMostBytecodes && 3 * count <= rows.size() ? rows.substr(0, 3 * count) : "";
}

std::string NodeVersion(const Sections& sections, uint64_t at) {
  const std::string text = sections.Read(sections.constants(), at, 16);
  return text.substr(0, text.find_first_not_of("0123456789."));
}

}  // namespace

std::shared_ptr<const Build> Build::Of(const RuntimeFile& file, const Binary& binary) {
  const auto numbers = binary.ExportedNumbers(
      {std::begin(Layout::kNumberPrefixes), std::end(Layout::kNumberPrefixes)});
  const std::string version = VersionOf(numbers);
  if (version.empty()) return nullptr;
  constexpr std::string_view kRelease = "/download/release/v";
  constexpr char kFirstBuiltin[] = "DeoptimizationEntry_Eager";
  const Sections sections(file.bytes, binary);
  const auto places = sections.Find(sections.constants(),
                                    {kRelease, {kFirstBuiltin, sizeof kFirstBuiltin}, kFirstSizes});

  auto build = std::make_shared<Build>();
  build->name = "Node " +
                (places[0] ? NodeVersion(sections, *places[0] + kRelease.size()) + " " : "") +
                "(V8 " + version + ")";
  build->path = file.path;
  build->build_id = binary.build_id();
  const Result<Layout> layout = Layout::Of(numbers, binary.arch());
  if (!layout.ok()) return build->why_unreadable = layout.error().message, build;
  if (places[1]) ReadBuiltins(sections, *places[1], *build);
  if (places[2]) build->bytecode_sizes = ReadBytecodeSizes(sections, *places[2]);
  if (build->builtins.empty()) {
    build->why_unreadable = "its table of builtins was not found";
  } else {
    build->layout = *layout;
  }
  return build;
}

}  // namespace isoprof::v8
