#include "store/file/reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "store/file/chunk.h"
#include "store/file/decoder.h"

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

// Where the intact part ends is settled on opening, so a file that grows replays the same.
class Recording final : public RecordSource {
 public:
  Recording(const ByteSource& bytes, std::string name) : bytes_(bytes), name_(std::move(name)) {}

  Status Open(RecordingEnd end) {
    ISOPROF_TRY(CheckHeader());
    // Later chunks use the definitions in earlier ones, so nothing past a bad one can be trusted.
    while (true) {
      ISOPROF_ASSIGN(const Chunk chunk, ReadChunk(bytes_, end_));
      if (chunk.state == Chunk::State::kCutOff && end == RecordingEnd::kMayBeOpen) return {};
      if (chunk.state != Chunk::State::kIntact) {
        notes_.push_back(chunk.state == Chunk::State::kCutOff ? CutNote(end_) : DamageNote(end_));
        return {};
      }
      if (chunk.kind == ChunkKind::kEnd) return {};
      end_ += chunk.size();
    }
  }

  Status Replay(RecordSink& sink) const override {
    std::string content;
    for (uint64_t offset = kFileHeaderSize; offset < end_;) {
      ISOPROF_ASSIGN(const Chunk chunk, ReadChunk(bytes_, offset));
      if (chunk.state != Chunk::State::kIntact) {
        return Refusal("it was changed while it was being read; try again");
      }
      if (chunk.kind == ChunkKind::kRecords) {
        ISOPROF_ASSIGN(const bool is_whole, UnpackChunk(chunk, content));
        if (!is_whole || !DecodeRecords(content, sink)) {
          sink.OnNote(DamageNote(offset));
          return {};
        }
      }
      offset += chunk.size();
    }
    for (const std::string& note : notes_) sink.OnNote(note);
    return {};
  }

 private:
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
  uint64_t end_ = kFileHeaderSize;
  std::vector<std::string> notes_;
};

}  // namespace

Result<std::unique_ptr<RecordSource>> OpenRecording(const ByteSource& bytes,
                                                    const std::string& name, RecordingEnd end) {
  auto recording = std::make_unique<Recording>(bytes, name);
  ISOPROF_TRY(recording->Open(end));
  return recording;
}

}  // namespace isoprof
