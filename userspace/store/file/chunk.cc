#include "store/file/chunk.h"

#include <zlib.h>

#include "base/attempt.h"

namespace isoprof {
namespace {

constexpr std::string_view kMagic = "\x89isoprof";
constexpr size_t kMaxCompressed = kMaxChunkContent + (size_t{64} << 10);
constexpr size_t kChecksumOffset = 12;  // in both kinds of header

void PutWord(std::string& bytes, size_t value) {
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
}

uint32_t WordAt(std::string_view bytes, size_t offset) {
  uint32_t value = 0;
  for (size_t i = 4; i-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[offset + i]);
  return value;
}

const Bytef* Raw(std::string_view bytes) { return reinterpret_cast<const Bytef*>(bytes.data()); }

uint32_t Checksum(std::string_view header, std::string_view body = "") {
  const uLong start = crc32(0, Raw(header), kChecksumOffset);
  return static_cast<uint32_t>(crc32(start, Raw(body), static_cast<uInt>(body.size())));
}

}  // namespace

std::string FileHeader(uint32_t version) {
  std::string header(kMagic);
  PutWord(header, version);
  PutWord(header, Checksum(header));
  return header;
}

std::optional<uint32_t> VersionOfHeader(std::string_view header) {
  if (header.size() != kFileHeaderSize) return std::nullopt;
  const uint32_t version = WordAt(header, kMagic.size());
  if (header != FileHeader(version)) return std::nullopt;
  return version;
}

Result<std::string> PackChunk(ChunkKind kind, std::string_view content) {
  uLongf size = compressBound(static_cast<uLong>(content.size()));
  std::string compressed(size, '\0');
  const int code = compress2(reinterpret_cast<Bytef*>(compressed.data()), &size, Raw(content),
                             static_cast<uLong>(content.size()), Z_BEST_SPEED);
  if (code == Z_MEM_ERROR) return OutOfMemory();
  if (code != Z_OK) return Error{std::string("cannot compress the recording: ") + zError(code)};
  compressed.resize(size);
  std::string header;
  PutWord(header, static_cast<uint32_t>(kind));
  PutWord(header, compressed.size());
  PutWord(header, content.size());
  PutWord(header, Checksum(header, compressed));
  return header + compressed;
}

Result<Chunk> ReadChunk(const ByteSource& bytes, uint64_t offset) {
  std::string header(kChunkHeaderSize, '\0');
  ISOPROF_ASSIGN(size_t got, bytes.ReadAt(offset, header));
  if (got < header.size()) return Chunk{Chunk::State::kCutOff};
  Chunk chunk{Chunk::State::kIntact, static_cast<ChunkKind>(WordAt(header, 0)), WordAt(header, 8)};
  const uint32_t size = WordAt(header, 4);
  if (size > kMaxCompressed || chunk.content_size > kMaxChunkContent) {
    return Chunk{Chunk::State::kDamaged};
  }
  chunk.compressed.resize(size);
  ISOPROF_ASSIGN(got, bytes.ReadAt(offset + header.size(), chunk.compressed));
  if (got < size) return Chunk{Chunk::State::kCutOff};
  if (Checksum(header, chunk.compressed) != WordAt(header, kChecksumOffset)) {
    return Chunk{Chunk::State::kDamaged};
  }
  return chunk;
}

Result<bool> UnpackChunk(const Chunk& chunk, char* content) {
  uLongf size = chunk.content_size;
  const int code = uncompress(reinterpret_cast<Bytef*>(content), &size, Raw(chunk.compressed),
                              static_cast<uLong>(chunk.compressed.size()));
  if (code == Z_MEM_ERROR) return OutOfMemory();
  return code == Z_OK && size == chunk.content_size;
}

}  // namespace isoprof
