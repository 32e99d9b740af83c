#include "compat/posix/loader.h"

#include <arpa/inet.h>
#include <libproc.h>
#include <mach-o/dyld.h>
#include <mach-o/fat.h>
#include <mach-o/loader.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "compat/file.h"
#include "compat/process.h"

namespace isoprof {
namespace {

template <typename T>
T ReadValue(const File& file, uint64_t offset) {
  T value{};
  return file.ReadAt(offset, {reinterpret_cast<char*>(&value), sizeof value}).ok() ? value : T{};
}

uint64_t SliceFor(const File& file, cpu_type_t cpu) {
  constexpr uint32_t kMostSlices = 16;
  const auto fat = ReadValue<fat_header>(file, 0);
  if (ntohl(fat.magic) != FAT_MAGIC) return 0;
  uint64_t offset = 0;
  for (uint32_t i = 0; i < std::min(ntohl(fat.nfat_arch), kMostSlices); ++i) {
    const auto slice = ReadValue<fat_arch>(file, sizeof fat + i * sizeof(fat_arch));
    if (i == 0 || static_cast<cpu_type_t>(ntohl(slice.cputype)) == cpu)
      offset = ntohl(slice.offset);
  }
  return offset;
}

// A signature is a list of blobs. The code directory has the flags, and entitlements are XML.
bool IsHardenedAgainstInsertion(const File& file, uint64_t offset, uint32_t size) {
  constexpr uint32_t kMaxSize = 64 << 20;
  constexpr uint32_t kHardenedRuntime = 0x10000;
  std::string signature(std::min(size, kMaxSize), '\0');
  if (!file.ReadAt(offset, signature).ok()) return false;
  const size_t directory = signature.find("\xfa\xde\x0c\x02");
  if (directory == std::string::npos) return false;
  const auto has = [&](const char* text) { return signature.find(text) != std::string::npos; };
  return (ntohl(ReadValue<uint32_t>(file, offset + directory + 12)) & kHardenedRuntime) != 0 &&
         !(has("allow-dyld-environment-variables") && has("disable-library-validation"));
}

}  // namespace

std::string OwnProgramPath() {
  char path[PROC_PIDPATHINFO_MAXSIZE] = {};
  proc_pidpath(getpid(), path, sizeof path);
  return path;
}

std::string WhyLoaderRefuses(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && (status.st_flags & SF_RESTRICTED))
    return "is under System Integrity Protection";
  const Result<File> file = File::Open(path);
  if (!file.ok()) return {};
  const cpu_type_t cpu = _dyld_get_image_header(0)->cputype;
  const uint64_t start = SliceFor(*file, cpu);
  const auto header = ReadValue<mach_header_64>(*file, start);
  if (header.magic != MH_MAGIC_64) return {};
  if (header.cputype != cpu) return "is for another CPU";
  uint64_t at = start + sizeof header;
  for (uint32_t i = 0; i < header.ncmds; ++i) {
    const auto segment = ReadValue<segment_command_64>(*file, at);
    const auto data = ReadValue<linkedit_data_command>(*file, at);
    if (segment.cmd == LC_SEGMENT_64 && std::strncmp(segment.segname, "__RESTRICT", 16) == 0)
      return "has a __RESTRICT segment";
    if (data.cmd == LC_CODE_SIGNATURE &&
        IsHardenedAgainstInsertion(*file, start + data.dataoff, data.datasize)) {
      return "is signed with the hardened runtime";
    }
    if (data.cmdsize == 0) break;
    at += data.cmdsize;
  }
  return {};
}

LoaderFacts FactsOfLoader() {
  return {"DYLD_INSERT_LIBRARIES", ":", "Record a build of your own, with an ad hoc signature"};
}

}  // namespace isoprof
