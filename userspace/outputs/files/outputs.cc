#include "outputs/files/outputs.h"

#include <filesystem>

#include "base/attempt.h"
#include "base/text.h"

namespace isoprof {
namespace {

std::filesystem::path CanonicalName(const std::string& path) {
  std::error_code ignored;
  const auto whole = std::filesystem::absolute(PathOfUtf8(path), ignored);
  return std::filesystem::weakly_canonical(whole.parent_path(), ignored) / whole.filename();
}

}  // namespace

bool AreOneName(const std::string& a, const std::string& b) {
  return BaseName(a) == BaseName(b) && CanonicalName(a) == CanonicalName(b);
}

Result<Outputs> Outputs::Plan(const std::vector<std::string>& paths, OutputOptions options) {
  Outputs outputs;
  outputs.options_ = std::move(options);
  for (const std::string& path : paths) {
    ISOPROF_ASSIGN(const Format format, FormatOfPath(path));
    for (const Output& earlier : outputs.list_) {
      if (!AreOneName(earlier.path, path)) continue;
      return Error{"the outputs " + Printable(earlier.path) + " and " + Printable(path) +
                   " are the same file. Name it once"};
    }
    outputs.list_.push_back({path, format});
  }
  return outputs;
}

Status Outputs::AsOwner(const std::function<Status()>& work) const {
  // An exception must not skip the return to this thread's own rights.
  return WithFileRightsOf(options_.owner, [&] { return Attempt([&] { return work(); }); });
}

Result<std::unique_ptr<OutputFile>> Outputs::CreatePartial(const std::string& path) const {
  auto file = options_.replaces ? OutputFile::Create(path) : OutputFile::CreateUnderNewName(path);
  if (file.ok() || !options_.owner) return file;
  return Error{file.error().message + "\nUnder sudo, files are written with the rights of " +
               Printable(options_.owner->name) + ". To write as root, unset SUDO_UID."};
}

Status Outputs::Check() const {
  return AsOwner([this]() -> Status {
    for (const Output& output : list_) ISOPROF_TRY(CreatePartial(output.path));
    return {};
  });
}

Status Outputs::Write(const Profile& profile) {
  return Write([&](const Output& output, ByteSink& out) {
    return Export(profile, output.format, out, options_.export_options);
  });
}

Status Outputs::Write(const Fill& fill, OutputFile* made) {
  return AsOwner([&] { return WriteAll(fill, made); });
}

Status Outputs::WriteAll(const Fill& fill, OutputFile* made) {
  std::vector<std::unique_ptr<OutputFile>> filled;
  bool made_is_output = false;
  for (Output& output : list_) {
    OutputFile* file = made;
    if (made && made->path() == output.path) {
      made_is_output = true;
    } else {
      ISOPROF_ASSIGN(auto created, CreatePartial(output.path));
      file = filled.emplace_back(std::move(created)).get();
      ISOPROF_ASSIGN(const auto said, fill(output, file->file()));
      warnings_.insert(warnings_.end(), said.begin(), said.end());
    }
    ISOPROF_ASSIGN(output.size, file->file().Size());
  }
  for (const std::unique_ptr<OutputFile>& file : filled) ISOPROF_TRY(file->Commit());
  // Last, so that after any failure it is still under its partial name.
  if (made_is_output) return made->Commit();
  if (made) made->RemovePartial();
  return {};
}

}  // namespace isoprof
