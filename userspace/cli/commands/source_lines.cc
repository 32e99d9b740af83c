#include "cli/commands/source_lines.h"

#include <chrono>
#include <filesystem>
#include <map>
#include <string>

#include "base/text.h"
#include "compat/file.h"

namespace isoprof {
namespace {

constexpr uint64_t kLargestSourceBytes = 32 << 20;
// A file's time is coarse, and a script is often written just before it is run.
constexpr std::chrono::milliseconds kClockSlack{20};

Result<std::string> ReadSource(const std::string& path, int64_t run_unix_ns) {
  const Result<File> file = File::Open(path);
  if (!file.ok()) return "";
  const Result<uint64_t> size = file->Size();
  std::error_code error;
  const auto written = std::filesystem::last_write_time(PathOfUtf8(path), error);
  if (error || !size.ok() || *size > kLargestSourceBytes) return "";
  const auto age_of_file = std::filesystem::file_time_type::clock::now() - written;
  const auto age_of_run =
      std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(run_unix_ns);
  if (age_of_file + kClockSlack < age_of_run)
    return Error{std::string(BaseName(path)) + " is newer than the recording"};
  return ReadPart(*file, 0, *size);
}

std::string_view LineOf(std::string_view text, uint32_t line) {
  for (; line > 1; --line) {
    const size_t end = text.find('\n');
    if (end == text.npos) return {};
    text.remove_prefix(end + 1);
  }
  return Trim(text.substr(0, text.find('\n')));
}

}  // namespace

SourceLine SourceLinesAt(const RunInfo& run) {
  return [run_unix_ns = run.start_unix_ns, files = std::map<std::string, Result<std::string>>()](
             std::string_view file, uint32_t line) mutable -> Result<std::string> {
    if (file.starts_with("file://")) file.remove_prefix(7);
    const std::string path(file);
    if (!files.contains(path)) files.emplace(path, ReadSource(path, run_unix_ns));
    const Result<std::string>& text = files.at(path);
    if (!text.ok()) return text.error();
    return std::string(LineOf(*text, line));
  };
}

}  // namespace isoprof
