#include "store/file/reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "store/file/chunk.h"
#include "store/file/decoder.h"
#include "store/file/kept_pieces.h"

namespace isoprof {
namespace {

std::string DamageNote(uint64_t offset) {
  return std::string(kDamageNote) + " byte " + FormatCount(offset) +
         "; only what comes before the damage is shown.";
}

std::string CutNote(uint64_t offset) {
  return std::string(kCutNote) + ", after byte " + FormatCount(offset) +
         ": it is cut off, damaged or still being written. Only its intact part is shown.";
}

constexpr size_t kStretchBytes = size_t{512} << 10;

// The chunks that are unpacked together.
struct Stretch {
  struct Part {
    uint64_t offset;
    uint32_t content_size;
  };
  std::vector<Part> parts;
  size_t content_size = 0;
};

struct Unpacked {
  std::string content;
  size_t whole_parts = SIZE_MAX;  // unless one is damaged
};

Result<Unpacked> Unpack(const std::vector<Chunk>& chunks, Unpacked room) {
  char* next = room.content.data();
  for (const Chunk& chunk : chunks) {
    ISOPROF_ASSIGN(const bool is_whole, UnpackChunk(chunk, next));
    if (!is_whole)
      return Unpacked{std::move(room.content), static_cast<size_t>(&chunk - chunks.data())};
    next += chunk.content_size;
  }
  return room;
}

// Where the intact part ends is settled on opening, so a file that grows replays the same.
class Recording final : public RecordSource {
 public:
  Recording(const ByteSource& bytes, std::string name, ReplayAids aids)
      : bytes_(bytes), name_(std::move(name)), cores_(aids.cores), kept_(std::move(aids.scratch)) {}

  Status Open(RecordingEnd end) {
    ISOPROF_TRY(CheckHeader());
    // Later chunks use the definitions in earlier ones, so nothing past a bad one can be trusted.
    for (uint64_t offset = kFileHeaderSize;;) {
      ISOPROF_ASSIGN(const Chunk chunk, ReadChunk(bytes_, offset));
      if (chunk.state == Chunk::State::kCutOff && end == RecordingEnd::kMayBeOpen) return {};
      if (chunk.state != Chunk::State::kIntact) {
        notes_.push_back(chunk.state == Chunk::State::kCutOff ? CutNote(offset)
                                                              : DamageNote(offset));
        return {};
      }
      if (chunk.kind == ChunkKind::kEnd) return {};
      if (chunk.kind == ChunkKind::kRecords) {
        if (stretches_.empty() || stretches_.back().content_size >= kStretchBytes)
          stretches_.emplace_back();
        stretches_.back().parts.push_back({offset, chunk.content_size});
        stretches_.back().content_size += chunk.content_size;
      }
      offset += chunk.size();
    }
  }

  Status Replay(RecordSink& sink) const override {
    Jobs<Result<Unpacked>> jobs(cores_);
    Unpacked unpacked;
    for (size_t at = 0, next_job = 0; at < stretches_.size(); ++at) {
      if (!jobs.empty() || !kept_.Read(at, unpacked.content)) {
        for (next_job = std::max(next_job, at); next_job < stretches_.size() && !jobs.is_full();)
          ISOPROF_TRY(StartUnpacking(stretches_[next_job++], std::move(unpacked.content), jobs));
        ISOPROF_ASSIGN(unpacked, jobs.Take());
        if (stretches_.size() > 1 && unpacked.whole_parts == SIZE_MAX)
          kept_.Add(at, unpacked.content);
      }
      if (!Send(stretches_[at], unpacked, sink)) return {};
    }
    for (const std::string& note : notes_) sink.OnNote(note);
    return {};
  }

 private:
  // `room` is a buffer to use again.
  Status StartUnpacking(const Stretch& stretch, std::string room,
                        Jobs<Result<Unpacked>>& jobs) const {
    std::vector<Chunk> chunks;
    for (const auto& [offset, content_size] : stretch.parts) {
      ISOPROF_ASSIGN(chunks.emplace_back(), ReadChunk(bytes_, offset));
      if (chunks.back().state != Chunk::State::kIntact ||
          chunks.back().content_size != content_size)
        return Refusal("it was changed while it was being read; try again");
    }
    jobs.Add([chunks = std::move(chunks), room = std::move(room),
              size = stretch.content_size]() mutable {
      room.resize(size);
      return Unpack(chunks, {std::move(room)});
    });
    return {};
  }

  // Returns false at damage.
  bool Send(const Stretch& stretch, const Unpacked& unpacked, RecordSink& sink) const {
    std::string_view rest = unpacked.content;
    for (size_t at = 0; at < stretch.parts.size(); ++at) {
      const auto [offset, size] = stretch.parts[at];
      if (at == unpacked.whole_parts) damage_ = {offset, 0};
      const size_t intact = damage_.chunk == offset ? damage_.end : size;
      if (const auto end = DecodeRecords(rest.substr(0, intact), sink)) damage_ = {offset, *end};
      if (damage_.chunk == offset) return sink.OnNote(DamageNote(offset)), false;
      rest.remove_prefix(size);
    }
    sink.OnEndOfStretch();
    return true;
  }

  Error Refusal(const std::string& why) const {
    return Error{"cannot read " + Printable(name_) + ": " + why};
  }

  Status CheckHeader() {
    std::string header(kFileHeaderSize, '\0');
    ISOPROF_ASSIGN(const size_t size, bytes_.ReadAt(0, header));
    header.resize(size);
    if (size == 0) return Refusal("it is empty; record again");
    if (const auto version = VersionOfHeader(header); version && *version > kRecordingVersion) {
      return Refusal("it is from a newer isoprof (format version " + std::to_string(*version) +
                     ", and this one reads up to " + std::to_string(kRecordingVersion) +
                     "); upgrade isoprof");
    }
    // The headers of two versions differ in their checksums too, so one wrong byte is damage.
    size_t wrong = size;
    for (uint32_t version = 1; version <= kRecordingVersion; ++version) {
      const std::string expected = FileHeader(version);
      size_t differing = 0;
      for (size_t i = 0; i < size; ++i) differing += header[i] != expected[i];
      wrong = std::min(wrong, differing);
    }
    if (wrong > (size == kFileHeaderSize ? 1 : 0)) {
      return Refusal(
          "it is not an isoprof recording; make one with `isoprof record -o FILE.isoprof`");
    }
    if (wrong != 0) notes_.emplace_back("The recording's header is damaged, which loses nothing.");
    return {};
  }

  const ByteSource& bytes_;
  std::string name_;
  const Cores cores_;
  std::vector<Stretch> stretches_;
  mutable KeptPieces kept_;
  // Every later replay ends there too, even if it does not want the record that is damaged.
  mutable struct {
    uint64_t chunk = 0;
    size_t end = 0;
  } damage_;
  std::vector<std::string> notes_;
};

}  // namespace

Result<std::unique_ptr<RecordSource>> OpenRecording(const ByteSource& bytes,
                                                    const std::string& name, RecordingEnd end,
                                                    ReplayAids aids) {
  auto recording = std::make_unique<Recording>(bytes, name, std::move(aids));
  ISOPROF_TRY(recording->Open(end));
  return recording;
}

}  // namespace isoprof
