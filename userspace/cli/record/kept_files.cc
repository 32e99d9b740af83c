#include "cli/record/kept_files.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "compat/file_mark.h"
#include "compat/output_file.h"
#include "outputs/files/numbering.h"

namespace isoprof {
namespace {

// Empty if there is no such file.
std::string StampOf(const std::string& path) {
  std::error_code missing;
  const auto size = std::filesystem::file_size(PathOfUtf8(path), missing);
  if (missing) return {};
  const auto time = std::filesystem::last_write_time(PathOfUtf8(path), missing);
  return fmt::format("{} {} {}", BaseName(path), size,
                     static_cast<int64_t>(time.time_since_epoch().count()));
}

}  // namespace

KeptFiles::KeptFiles(const std::vector<std::string>& outputs) {
  for (const std::string& output : outputs) {
    std::deque<Kept>& kept = files_.emplace_back();
    for (const std::string& path : NumberedFilesOf(output)) {
      const std::string mark = MarkOfFile(path);
      if (!mark.empty() && mark == StampOf(path)) kept.push_back({path, mark});
    }
  }
}

void KeptFiles::Add(const std::vector<std::string>& paths) {
  for (size_t at = 0; at < paths.size(); ++at) {
    files_[at].push_back({paths[at], StampOf(paths[at])});
    MarkFile(paths[at], files_[at].back().stamp);
  }
}

std::vector<Error> KeptFiles::Trim(size_t count, const std::set<std::string>& spared) {
  std::vector<Error> failures;
  for (std::deque<Kept>& kept : files_) {
    for (auto file = kept.begin(); static_cast<size_t>(kept.end() - file) > count;) {
      if (spared.contains(file->path)) {
        ++file;
        continue;
      }
      const Status removed = StampOf(file->path) == file->stamp ? RemoveFile(file->path) : Status();
      if (!removed.ok()) failures.push_back(removed.error());
      file = kept.erase(file);
    }
  }
  return failures;
}

}  // namespace isoprof
