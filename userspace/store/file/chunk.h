// The outer layer of a recording: a file header, then checksummed, compressed chunks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"

namespace isoprof {

// Version 2 is for weights that are not time, which a reader of version 1 would print as seconds.
constexpr uint32_t kVersionOfTime = 1;
constexpr uint32_t kRecordingVersion = 2;
constexpr size_t kFileHeaderSize = 16;
constexpr size_t kChunkHeaderSize = 16;
constexpr size_t kMaxChunkContent = size_t{4} << 20;
constexpr size_t kMaxRecordSize = size_t{2} << 20;

enum class ChunkKind : uint32_t { kRecords = 1, kEnd = 2 };

std::string FileHeader(uint32_t version = kVersionOfTime);
// Nothing unless `header` is a whole and undamaged one.
std::optional<uint32_t> VersionOfHeader(std::string_view header);

Result<std::string> PackChunk(ChunkKind kind, std::string_view content);

struct Chunk {
  enum class State : uint8_t { kIntact, kCutOff, kDamaged };

  State state = State::kCutOff;
  ChunkKind kind{};
  uint32_t content_size = 0;
  std::string compressed;

  uint64_t size() const { return kChunkHeaderSize + compressed.size(); }
};

// Fails only if the bytes cannot be read.
Result<Chunk> ReadChunk(const ByteSource& bytes, uint64_t offset);
// `content` has room for the chunk's. False if the chunk is damaged. Fails only if memory runs out.
Result<bool> UnpackChunk(const Chunk& chunk, char* content);

}  // namespace isoprof
