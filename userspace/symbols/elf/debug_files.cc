#include "symbols/elf/debug_files.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>

#include <utility>

#include "base/text.h"
#include "symbols/dwarf/cursor.h"
#include "symbols/elf/elfutils_call.h"

namespace isoprof {
namespace {

constexpr char kDebugRoot[] = "/usr/lib/debug";
constexpr uint64_t kMaxMiniDebugInfoSize = 128 << 20;
constexpr uint64_t kMaxChecksummedSize = uint64_t{4} << 30;
constexpr size_t kChunkSize = 256 << 10;

std::string BuildIdPath(const std::string& id) {
  if (id.size() <= 2) return {};
  return std::string(kDebugRoot) + "/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug";
}

// With its final slash.
std::string FolderOf(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

bool HasChecksum(const ElfFile& file, uint32_t expected) {
  if (!file.Read(kMaxChecksummedSize, 1).empty()) return false;
  uint32_t checksum = 0;
  for (uint64_t offset = 0;; offset += kChunkSize) {
    const std::string bytes = file.Read(offset, kChunkSize);
    if (bytes.empty()) return checksum == expected;
    checksum = lzma_crc32(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), checksum);
  }
}

bool HasNames(const ElfFile& file) {
  return file.FindSection(".symtab") != nullptr || file.FindSection(".debug_info") != nullptr;
}

// How a debug file names its shared file, or how that names itself.
struct SharedLink {
  std::string name;
  std::string id;
};

// DWARF 5's form of it.
SharedLink SupplementaryLink(const ElfFile& file) {
  constexpr uint64_t kVersionAndRole = 3;
  const Section* section = file.FindSection(".debug_sup");
  const std::string bytes = section != nullptr ? file.Read(*section) : "";
  DwarfCursor cursor(bytes, kVersionAndRole);
  const std::string_view name = cursor.Text();
  const uint64_t id_size = cursor.Unsigned();
  return {std::string(name), Hex(std::string_view(bytes).substr(cursor.offset(), id_size))};
}

SharedLink LinkOf(const ElfFile& debug) {
  const Section* section = debug.FindSection(".gnu_debugaltlink");
  if (section == nullptr) return SupplementaryLink(debug);
  const std::string link = debug.Read(*section);
  const size_t end = link.find('\0');
  if (end == std::string::npos) return {};
  return {link.substr(0, end), Hex(std::string_view(link).substr(end + 1))};
}

}  // namespace

std::unique_ptr<ElfFile> TryOpenElf(const std::string& path, const FileOpener& opener) {
  if (!opener || !path.starts_with('/')) return nullptr;
  Result<File> file = opener(path);
  if (!file.ok()) return nullptr;
  const Result<BinaryBytes> bytes = BinaryBytes::Of(std::move(*file));
  if (!bytes.ok()) return nullptr;
  auto elf = ElfFile::Open(*bytes, path);
  return elf.ok() ? std::move(*elf) : nullptr;
}

DebugFile FindDebugFile(const ElfFile& binary, const std::string& path, const FileOpener& opener) {
  const std::string id = binary.BuildId();
  if (auto file = TryOpenElf(BuildIdPath(id), opener); file && file->BuildId() == id) {
    return {std::move(file), BuildIdPath(id)};
  }
  GElf_Word checksum = 0;
  const char* link = CallElfutils(dwelf_elf_gnu_debuglink, binary.elf(), &checksum);
  if (link == nullptr) return {};
  const std::string folder = FolderOf(path);
  for (const std::string& place : {folder, folder + ".debug/", kDebugRoot + folder}) {
    const std::string candidate = place + std::string(BaseName(link));
    auto file = TryOpenElf(candidate, opener);
    // The link may bear the binary's own name, and the binary matches its own build id.
    if (!file || candidate == path || !HasNames(*file)) continue;
    if (id.empty() ? HasChecksum(*file, checksum) : file->BuildId() == id) {
      return {std::move(file), candidate};
    }
  }
  return {};
}

bool NeedsSharedDebugFile(const ElfFile& debug) {
  return debug.FindSection(".gnu_debugaltlink") != nullptr ||
         !SupplementaryLink(debug).name.empty();
}

std::unique_ptr<ElfFile> FindSharedDebugFile(const ElfFile& debug, const std::string& path,
                                             const FileOpener& opener) {
  const auto [name, id] = LinkOf(debug);
  if (id.empty()) return nullptr;
  for (const std::string& candidate :
       {name.starts_with('/') ? name : FolderOf(path) + name, BuildIdPath(id)}) {
    auto file = TryOpenElf(candidate, opener);
    if (!file || NeedsSharedDebugFile(*file)) continue;
    if (file->BuildId() == id || SupplementaryLink(*file).id == id) return file;
  }
  return nullptr;
}

std::unique_ptr<ElfFile> OpenMiniDebugInfo(const ElfFile& binary) {
  const Section* section = binary.FindSection(".gnu_debugdata");
  if (section == nullptr) return nullptr;
  const std::string packed = binary.Read(*section);
  lzma_stream stream = LZMA_STREAM_INIT;
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> owner(&stream, lzma_end);
  lzma_ret status = lzma_stream_decoder(&stream, kMaxMiniDebugInfoSize, 0);
  stream.next_in = reinterpret_cast<const uint8_t*>(packed.data());
  stream.avail_in = packed.size();
  std::string image;
  while (status == LZMA_OK && stream.total_out < kMaxMiniDebugInfoSize) {
    image.resize(stream.total_out + kChunkSize);
    stream.next_out = reinterpret_cast<uint8_t*>(image.data()) + stream.total_out;
    stream.avail_out = kChunkSize;
    status = lzma_code(&stream, LZMA_FINISH);
  }
  if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
  if (status != LZMA_STREAM_END) return nullptr;
  image.resize(stream.total_out);
  auto file = ElfFile::Open(BinaryBytes(std::move(image)), section->name);
  return file.ok() ? std::move(*file) : nullptr;
}

}  // namespace isoprof
