#include "runtimes/go/image.h"

#include <algorithm>

#include "symbols/binary_bytes.h"

namespace isoprof::go {
namespace {

constexpr uint64_t kPiece = 3 << 16;  // holds whole relocations
constexpr size_t kMostPlaces = 8;

}  // namespace

void Image::ReadRelocations() {
  struct Relocation {
    uint64_t place;
    uint32_t type, symbol;
    uint64_t value;
  };
  const FileSection section = binary_.SectionNamed(".rela.dyn");
  for (uint64_t done = 0; done < section.size; done += kPiece) {
    const std::string piece =
        binary_.ContentsAt(section.address + done, std::min(kPiece, section.size - done));
    if (piece.empty()) break;
    for (size_t at = 0; at < piece.size(); at += sizeof(Relocation)) {
      const auto relocation = LoadAt<Relocation>(piece, at);
      if (relocation.symbol == 0) relocations_.emplace_back(relocation.place, relocation.value);
    }
  }
  std::ranges::sort(relocations_);
}

std::vector<uint64_t> Image::Words(uint64_t address, uint64_t count) const {
  const std::string bytes = binary_.ContentsAt(address, 8 * count);
  std::vector<uint64_t> words(bytes.size() / 8);
  bytes.copy(reinterpret_cast<char*>(words.data()), 8 * words.size());
  for (auto next = std::ranges::lower_bound(relocations_, std::pair(address, uint64_t{0}));
       next != relocations_.end() && (next->first - address) / 8 < words.size(); ++next)
    words[(next->first - address) / 8] = next->second;
  return words;
}

bool Image::Find(std::string_view bytes, const Taker& takes) const {
  const std::boyer_moore_horspool_searcher searcher(bytes.begin(), bytes.end());
  size_t tried = 0;
  for (const char* name : {".go.type", ".data.rel.ro", ".rodata"}) {
    const FileSection section = binary_.SectionNamed(name);
    for (uint64_t done = 0; done < section.size; done += kPiece) {
      const std::string piece =
          binary_.ContentsAt(section.address + done, kPiece + bytes.size() - 1);
      if (piece.empty()) break;
      for (auto at = piece.begin(); (at = std::search(at, piece.end(), searcher)) != piece.end();
           ++at) {
        if (takes(section.address + done + (at - piece.begin()))) return true;
        if (++tried == kMostPlaces) return false;
      }
    }
  }
  return false;
}

bool Image::FindPointerTo(uint64_t address, const Taker& takes) const {
  if (relocations_.empty())
    return Find({reinterpret_cast<const char*>(&address), sizeof address}, takes);
  size_t tried = 0;
  return std::ranges::any_of(relocations_, [&](const auto& relocation) {
    return relocation.second == address && tried++ < kMostPlaces && takes(relocation.first);
  });
}

}  // namespace isoprof::go
