#include "cli/record_outputs.h"

#include <filesystem>
#include <map>

#include "base/text.h"
#include "store/file/reader.h"

namespace isoprof {
namespace {

// The same for all spellings of a file's name.
std::filesystem::path Identity(const std::string& path) {
  std::error_code ignored;
  const auto whole = std::filesystem::absolute(std::u8string(path.begin(), path.end()), ignored);
  return std::filesystem::weakly_canonical(whole.parent_path(), ignored) / whole.filename();
}

}  // namespace

Result<std::unique_ptr<RecordOutputs>> RecordOutputs::Create(const std::vector<std::string>& paths,
                                                             const std::optional<User>& owner) {
  auto files = std::make_unique<RecordOutputs>(owner);
  std::map<std::filesystem::path, std::string> seen;
  for (const std::string& path : paths) {
    ISOPROF_ASSIGN(const Format format, FormatOfPath(path));
    if (const auto [first, is_new] = seen.emplace(Identity(path), path); !is_new) {
      return Error{"the outputs " + Printable(first->second) + " and " + Printable(path) +
                   " are the same file. Name it once"};
    }
    files->outputs_.push_back({path, format});
  }
  const Status prepared = WithFileRightsOf(owner, [&]() -> Status {
    Status status = files->Prepare();
    if (status.ok() || !owner) return status;
    return Error{status.error().message + "\nUnder sudo, files are written with the rights of " +
                 Printable(owner->name) + ". To write as root, unset SUDO_UID."};
  });
  ISOPROF_TRY(prepared);
  return files;
}

RecordOutputs::~RecordOutputs() {
  (void)WithFileRightsOf(owner_, [&] {
    recording_.reset();
    return Status();
  });
}

Status RecordOutputs::Prepare() {
  for (Output& output : outputs_) {
    // Only the recording stays open, so a crash leaves no empty files behind.
    ISOPROF_ASSIGN(std::unique_ptr<OutputFile> file, OutputFile::Create(output.path));
    if (output.format == Format::kRecording && !recording_) {
      recording_ = std::move(file);
      recording_output_ = &output;
    }
  }
  if (!recording_) {
    ISOPROF_ASSIGN(recording_, OutputFile::Create(outputs_.front().path + ".isoprof"));
  }
  writer_ = RecordingWriter::Create(recording_->file());
  return {};
}

std::string RecordOutputs::WhereTheRecordingIs() const {
  if (!File::Open(recording_->file().path()).ok())
    return "What was recorded was removed meanwhile.";
  return "What was recorded is in " + Printable(recording_->file().path()) +
         ", which `isoprof report` and `isoprof export` read.";
}

Result<Written> RecordOutputs::Commit(const ExportOptions& options,
                                      std::function<void(double)> progress) {
  ISOPROF_TRY(writer_->Finish());
  const File& file = recording_->file();
  ISOPROF_ASSIGN(auto source, OpenRecording(file, file.path()));
  ISOPROF_ASSIGN(Profile profile, Profile::Load(*source, {.scratch = MakeScratchFile,
                                                          .progress = std::move(progress)}));
  std::vector<std::string> warnings;
  ISOPROF_TRY(WithFileRightsOf(owner_, [&] { return WriteAll(profile, options, warnings); }));
  return Written{std::move(source), std::move(profile), std::move(warnings), outputs_};
}

Status RecordOutputs::WriteAll(const Profile& profile, const ExportOptions& options,
                               std::vector<std::string>& warnings) {
  std::vector<std::unique_ptr<OutputFile>> exports;
  for (Output& output : outputs_) {
    File* file = &recording_->file();
    if (&output != recording_output_) {
      ISOPROF_ASSIGN(exports.emplace_back(), OutputFile::Create(output.path));
      file = &exports.back()->file();
      ISOPROF_ASSIGN(const auto said, Export(profile, output.format, *file, options));
      warnings.insert(warnings.end(), said.begin(), said.end());
    }
    ISOPROF_ASSIGN(output.size, file->Size());
  }
  for (const std::unique_ptr<OutputFile>& file : exports) ISOPROF_TRY(file->Commit());
  // Last, so that after any failure the recording is still where the message says.
  return recording_output_ ? recording_->Commit() : Status();
}

}  // namespace isoprof
