#include "compat/output_file.h"

#include "base/attempt.h"
#include "base/text.h"

namespace isoprof {
namespace {

bool HasEntry(const std::string& path) {
  std::error_code missing;
  return std::filesystem::exists(std::filesystem::symlink_status(PathOfUtf8(path), missing));
}

}  // namespace

std::filesystem::path PathOfUtf8(const std::string& path) {
  return std::u8string(path.begin(), path.end());
}

bool IsNameTaken(const std::string& path) {
  // In this order, a file that gets its name just now is seen under one or the other.
  return HasEntry(path + ".partial") || HasEntry(path);
}

Result<std::unique_ptr<OutputFile>> OutputFile::CreateAs(const std::string& partial,
                                                         const std::string& path) {
  // The owner comes first, so that running out of memory leaves no file behind.
  auto output = std::make_unique<OutputFile>(path);
  ISOPROF_ASSIGN(output->file_, File::CreateNew(partial));
  output->remove_ = true;
  return output;
}

Result<std::unique_ptr<OutputFile>> OutputFile::Create(const std::string& path) {
  ISOPROF_TRY(CheckReplaceable(path));
  // What an earlier run left may be all that remains of it, so it is passed over, not replaced.
  constexpr int kMostLeftovers = 100;
  std::string partial = path + ".partial";
  for (int n = 1; n < kMostLeftovers && File::Open(partial).ok(); ++n) {
    partial = path + "." + std::to_string(n) + ".partial";
  }
  return CreateAs(partial, path);
}

Result<std::unique_ptr<OutputFile>> OutputFile::CreateUnderNewName(const std::string& path) {
  // The partial file is the claim. Whoever held it before has renamed it by now.
  ISOPROF_ASSIGN(auto output, CreateAs(path + ".partial", path));
  if (HasEntry(path))
    return Error{"cannot write " + Printable(path) + ": another run has taken that name"};
  return output;
}

OutputFile::~OutputFile() {
  if (remove_) RemovePartial();
}

void OutputFile::RemovePartial() noexcept {
  (void)Attempt([this] { return RemoveFile(file_.path()); });
  remove_ = false;
}

Status OutputFile::Commit() {
  ISOPROF_TRY(RenameFile(file_.path(), path_));
  remove_ = false;
  return {};
}

}  // namespace isoprof
