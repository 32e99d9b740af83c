#include "compat/process.h"

#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>

#include "base/text.h"
#include "base/units.h"
#include "compat/linux/moved_text.h"
#include "compat/linux/proc.h"

namespace isoprof {
namespace {

Result<std::string> ReadMaps(uint32_t pid) {
  ISOPROF_ASSIGN(std::string text, ReadWholeFile(ProcPath(pid, "maps")));
  if (!text.empty()) return text;
  // The first thread has exited, and the others go on.
  ISOPROF_ASSIGN(const std::vector<uint32_t> tids, ListThreads(pid));
  return tids.empty() ? text : ReadWholeFile(ProcPath(tids.back(), "maps"));
}

int64_t ReadClockOffset(const std::string& path) {
  const auto text = ReadWholeFile(path);
  int64_t seconds = 0;
  int64_t nanoseconds = 0;
  if (text.ok())
    std::sscanf(text->c_str(), "monotonic %" SCNd64 " %" SCNd64, &seconds, &nanoseconds);
  return seconds * kSecond + nanoseconds;
}

}  // namespace

std::optional<Finding> ObstacleToSeeingProcesses() {
  char self[16] = {};
  if (readlink("/proc/self", self, sizeof self - 1) > 0 && self == std::to_string(getpid()))
    return std::nullopt;
  return Finding{Finding::Level::kObstacle, "/proc is missing, or shows another pid namespace",
                 "mount this namespace's own, as unshare --mount-proc does"};
}

std::optional<uint32_t> LocalIdOf(uint32_t id) {
  const auto status = ReadWholeFile(ProcPath(id, "status"));
  if (!status.ok()) return std::nullopt;
  const std::vector<uint32_t> ids = StatusNumbers(*status, "NSpid");
  return ids.empty() ? id : ids.back();
}

int64_t ClockOffsetOf(uint32_t pid) {
  return ReadClockOffset(ProcPath(pid, "timens_offsets")) -
         ReadClockOffset("/proc/self/timens_offsets");
}

uint64_t ResidentAnonymousBytes(uint32_t pid) {
  const Result<std::string> status = ReadWholeFile(ProcPath(pid, "status"));
  const std::vector<uint32_t> kilobytes = StatusNumbers(status.ok() ? *status : "", "RssAnon");
  return kilobytes.empty() ? 0 : uint64_t{kilobytes[0]} << 10;
}

Result<std::vector<uint32_t>> ListThreads(uint32_t pid) {
  return NumberedEntries(ProcPath(pid, "task"));
}

std::string ThreadName(uint32_t pid, uint32_t tid) {
  const auto name = ReadWholeFile(ProcPath(pid, "task/" + std::to_string(tid) + "/comm"));
  return name.ok() ? name->substr(0, name->size() - 1) : "";
}

Result<std::vector<Mapping>> ListMappings(uint32_t pid) {
  ISOPROF_ASSIGN(const std::string text, ReadMaps(pid));
  std::vector<Mapping> mappings;
  const std::vector<std::string_view> lines = Split(text, "\n");
  const auto parse = [&](size_t at) { return ParseMapsLine(std::string(lines[at])); };
  for (size_t at = 0; at < lines.size(); ++at) {
    MapsLine line = parse(at);
    if (!line.is_code) continue;
    if (line.mapping.path.empty() && at > 0 && at + 1 < lines.size()) {
      line.mapping = FindMovedText(pid, parse(at - 1).mapping, line.mapping, parse(at + 1).mapping)
                         .value_or(line.mapping);
    }
    mappings.push_back(std::move(line.mapping));
  }
  return mappings;
}

std::string VdsoImage() {
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
  if (!header) return {};
  // The section headers come last.
  return {reinterpret_cast<const char*>(header),
          header->e_shoff + size_t{header->e_shnum} * header->e_shentsize};
}

}  // namespace isoprof
