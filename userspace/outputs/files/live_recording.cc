#include "outputs/files/live_recording.h"

#include <algorithm>

#include "base/attempt.h"
#include "base/text.h"
#include "store/file/reader.h"

namespace isoprof {
namespace {

bool IsRecordingOutput(const Output& output) { return output.format == Format::kRecording; }

Status CopyBytes(const ByteSource& from, ByteSink& to) {
  std::string buffer(size_t{1} << 20, '\0');
  for (uint64_t offset = 0;; offset += buffer.size()) {
    ISOPROF_ASSIGN(const size_t size, from.ReadAt(offset, buffer));
    ISOPROF_TRY(to.Write(std::string_view(buffer).substr(0, size)));
    if (size < buffer.size()) return {};
  }
}

}  // namespace

Result<std::unique_ptr<LiveRecording>> LiveRecording::Create(Outputs outputs) {
  auto recording = std::make_unique<LiveRecording>(std::move(outputs));
  ISOPROF_TRY(recording->Open());
  return recording;
}

Status LiveRecording::Open() {
  const std::vector<Output>& list = outputs_.list();
  if (list.empty()) {
    ISOPROF_ASSIGN(nameless_, File::CreateTemporary());
    writer_ = RecordingWriter::Create(*nameless_, outputs_.options().unit);
    return {};
  }
  // Only the recording stays open, so a crash leaves no empty files behind.
  ISOPROF_TRY(outputs_.Check());
  const auto own = std::find_if(list.begin(), list.end(), IsRecordingOutput);
  return outputs_.AsOwner([&]() -> Status {
    ISOPROF_ASSIGN(
        named_, outputs_.CreatePartial(own != list.end() ? own->path : list[0].path + ".isoprof"));
    writer_ = RecordingWriter::Create(named_->file(), outputs_.options().unit);
    return {};
  });
}

LiveRecording::~LiveRecording() {
  (void)Attempt([this] {
    return outputs_.AsOwner([this] {
      named_.reset();
      return Status();
    });
  });
  // A path that the owner chose is never removed with more than the owner's rights.
  if (named_) named_->KeepPartial();
}

Status LiveRecording::Commit(const std::function<void(double)>& progress) {
  ISOPROF_TRY(writer_->Finish());
  std::unique_ptr<RecordSource> source;
  std::optional<Profile> profile;
  if (!std::all_of(outputs_.list().begin(), outputs_.list().end(), IsRecordingOutput)) {
    ISOPROF_ASSIGN(source, OpenRecording(file(), file().path()));
    ISOPROF_ASSIGN(profile,
                   Profile::Load(*source, {.scratch = MakeScratchFile, .progress = progress}));
  }
  const auto fill = [&](const Output& output, ByteSink& out) -> Result<std::vector<std::string>> {
    if (!IsRecordingOutput(output))
      return Export(*profile, output.format, out, outputs_.options().export_options);
    ISOPROF_TRY(CopyBytes(file(), out));
    return std::vector<std::string>();
  };
  ISOPROF_TRY(outputs_.Write(fill, named_.get()));
  is_committed_ = true;
  if (outputs_.options().on_committed) outputs_.options().on_committed(outputs_.list());
  return {};
}

std::string LiveRecording::Keep(const Error& cause) {
  if (named_ && !is_committed_) {
    // Each step may fail for want of memory, and the file must survive that.
    if (writer_->has_written_records()) named_->KeepPartial();
    if (!writer_->is_finished()) {
      writer_->OnNote("The recording ended early: " + cause.message);
      (void)writer_->Flush();
    }
    if (writer_->has_written_records()) named_->KeepPartial();
  }
  return WhereItIs();
}

std::string LiveRecording::WhereItIs() const {
  if (!named_) return {};
  if (is_committed_) {
    std::string paths;
    for (const Output& output : outputs_.list()) paths += (paths.empty() ? "" : ", ") + output.path;
    return "What was recorded is complete, in " + Printable(paths) + ".";
  }
  if (!writer_->has_written_records()) return "Nothing of it could be saved.";
  std::error_code missing;
  if (!std::filesystem::exists(PathOfUtf8(file().path()), missing))
    return "What was recorded was removed meanwhile.";
  return "What was recorded is in " + Printable(file().path()) +
         ", which `isoprof report` and `isoprof export` read.";
}

}  // namespace isoprof
