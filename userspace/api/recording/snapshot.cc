#include "api/recording/snapshot.h"

#include <algorithm>

#include "api/core/messages.h"
#include "compat/output_file.h"
#include "store/file/reader.h"

namespace isoprof {
namespace {

class Source final : public RecordSource, private ByteSource {
 public:
  explicit Source(const Snapshot& snapshot) : snapshot_(snapshot) {}

  Status Open() {
    if (snapshot_.store) return {};
    ISOPROF_ASSIGN(recording_,
                   OpenRecording(*this, snapshot_.recording->path(), RecordingEnd::kMayBeOpen));
    return {};
  }

  Status Replay(RecordSink& sink) const override {
    ISOPROF_TRY(recording_ ? recording_->Replay(sink) : snapshot_.store->Replay(sink));
    snapshot_.open_spans.ForEach([&](const Event& event) { sink.OnEvent(event); });
    return {};
  }

 private:
  Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const override {
    const uint64_t left = snapshot_.size - std::min(offset, snapshot_.size);
    return snapshot_.recording->ReadAt(offset, into.first(std::min<uint64_t>(into.size(), left)));
  }

  const Snapshot& snapshot_;
  std::unique_ptr<RecordSource> recording_;
};

}  // namespace

Status WriteSnapshot(const Snapshot& snapshot, const std::string& path, uint64_t isolate,
                     const ExportOptions& options) {
  ISOPROF_ASSIGN(const Format format, FormatOfPath(path));
  ISOPROF_ASSIGN(const auto output, OutputFile::Create(path));
  Source source(snapshot);
  ISOPROF_TRY(source.Open());
  ISOPROF_ASSIGN(
      const Profile profile,
      Profile::Load(source, {.filter = {.isolate_handle = isolate}, .scratch = MakeScratchFile}));
  ISOPROF_ASSIGN(const auto warnings, Export(profile, format, output->file(), options));
  ISOPROF_TRY(output->Commit());
  for (const std::string& warning : warnings) Log(warning);
  Log("wrote " + path);
  return {};
}

}  // namespace isoprof
