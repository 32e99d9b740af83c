#include "compat/output_file.h"

namespace isoprof {

Result<std::unique_ptr<OutputFile>> OutputFile::Create(const std::string& path) {
  ISOPROF_TRY(CheckReplaceable(path));
  // What an earlier run left may be all that remains of it, so it is passed over, not replaced.
  constexpr int kMostLeftovers = 100;
  std::string partial = path + ".partial";
  for (int n = 1; n < kMostLeftovers && File::Open(partial).ok(); ++n) {
    partial = path + "." + std::to_string(n) + ".partial";
  }
  ISOPROF_ASSIGN(File file, File::CreateNew(partial));
  return std::make_unique<OutputFile>(std::move(file), path);
}

OutputFile::~OutputFile() {
  if (remove_) (void)RemoveFile(file_.path());
}

Status OutputFile::Commit() {
  ISOPROF_TRY(RenameFile(file_.path(), path_));
  remove_ = false;
  return {};
}

}  // namespace isoprof
