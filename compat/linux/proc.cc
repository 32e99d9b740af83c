#include "compat/linux/proc.h"

#include <dirent.h>

#include <cerrno>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <new>

#include "base/text.h"
#include "compat/file.h"

namespace isoprof {
namespace {

void AppendNumber(std::string_view text, std::vector<uint32_t>& numbers) {
  uint32_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc()) {
    numbers.push_back(number);
  }
}

}  // namespace

std::string ProcLink(uint32_t pid, const std::string& entry) {
  std::error_code ignored;
  return std::filesystem::read_symlink(ProcPath(pid, entry), ignored);
}

Result<std::vector<uint32_t>> NumberedEntries(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  const int code = errno;
  // Callers take an error to mean that the process is gone.
  if (!listing && code == ENOMEM) throw std::bad_alloc();
  if (!listing) return SystemError("cannot list " + folder, code);
  std::vector<uint32_t> numbers;
  while (const dirent* entry = readdir(listing.get())) AppendNumber(entry->d_name, numbers);
  return numbers;
}

std::vector<uint32_t> StatusNumbers(std::string_view status, std::string_view key) {
  std::vector<uint32_t> numbers;
  const size_t at = status.find("\n" + std::string(key) + ":");
  if (at == std::string_view::npos) return numbers;
  const std::string_view rest = status.substr(at + key.size() + 2);
  for (const auto word : Split(rest.substr(0, rest.find('\n')), " \t")) AppendNumber(word, numbers);
  return numbers;
}

std::vector<std::string> StatFields(uint32_t pid) {
  const Result<std::string> stat = ReadWholeFile(ProcPath(pid, "stat"));
  if (!stat.ok()) return {};
  // The name may itself hold spaces and parentheses.
  const auto fields = Split(std::string_view(*stat).substr(stat->rfind(')') + 1), " ");
  return {fields.begin(), fields.end()};
}

std::string MappedPath(std::string_view name) {
  constexpr std::string_view kDeleted = " (deleted)";
  if (name.ends_with(kDeleted)) name.remove_suffix(kDeleted.size());
  const bool is_file = name.starts_with('/') && !name.starts_with("//") && name != "/dev/zero" &&
                       name != "/anon_hugepage";
  return std::string(is_file || name == kVdsoPath ? name : "");
}

MapsLine ParseMapsLine(const std::string& line) {
  Mapping mapping;
  char rights[5] = {};
  int name_at = 0;
  const int fields = std::sscanf(
      line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &mapping.start,
      &mapping.end, rights, &mapping.file_offset, &mapping.inode, &name_at);
  if (fields != 5) return {};
  mapping.path = MappedPath(std::string_view(line).substr(name_at));
  return {std::move(mapping), rights[2] == 'x'};
}

}  // namespace isoprof
