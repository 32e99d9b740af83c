// The modules of this process, from dyld. Another thread may unload one at any moment, so their
// headers and names are read through the kernel.
#include <mach-o/dyld.h>
#include <mach-o/loader.h>
#include <sys/stat.h>

#include <atomic>
#include <climits>
#include <cstring>

#include "compat/macos/own_memory.h"
#include "compat/macos/shared_cache.h"
#include "compat/own_threads.h"

namespace isoprof {
namespace {

template <typename T>
T Peek(uint64_t address) {
  T value{};
  return ReadOwnMemory(&value, address, sizeof value) == sizeof value ? value : T{};
}

// The __TEXT segment starts with the header, and holds all the code.
void AppendImage(uint64_t header, const char* name, std::vector<Mapping>& mappings) {
  char path[PATH_MAX] = {};
  ReadOwnMemory(path, reinterpret_cast<uint64_t>(name), sizeof path - 1);
  uint64_t command = header + sizeof(mach_header_64);
  for (uint32_t left = Peek<mach_header_64>(header).ncmds; left > 0; --left) {
    const auto segment = Peek<segment_command_64>(command);
    if (segment.cmd == LC_SEGMENT_64 && std::strncmp(segment.segname, SEG_TEXT, 16) == 0) {
      struct stat status {};
      if (SharedCacheEnd(header) == 0) stat(path, &status);
      mappings.push_back({header, header + segment.vmsize, 0, path, status.st_ino});
      return;
    }
    if (segment.cmdsize == 0) return;
    command += segment.cmdsize;
  }
}

// dyld leaves itself out of its list, yet the main thread's root is there.
uint64_t HeaderOfDyld() {
  constexpr uint64_t kLoadAddressOffset = 32;  // in dyld_all_image_infos
  task_dyld_info info{};
  mach_msg_type_number_t count = TASK_DYLD_INFO_COUNT;
  task_info(mach_task_self(), TASK_DYLD_INFO, reinterpret_cast<task_info_t>(&info), &count);
  return Peek<uint64_t>(info.all_image_info_addr + kLoadAddressOffset);
}

}  // namespace

std::vector<Mapping> ListOwnMappings(uint64_t) {
  std::vector<Mapping> mappings;
  AppendImage(HeaderOfDyld(), "/usr/lib/dyld", mappings);
  for (uint32_t i = 0; i < _dyld_image_count(); ++i) {
    const mach_header* header = _dyld_get_image_header(i);
    const char* name = _dyld_get_image_name(i);
    if (header == _dyld_get_image_header(i))
      AppendImage(reinterpret_cast<uint64_t>(header), name, mappings);
  }
  return mappings;
}

uint64_t EndOfCodeLoadedSince(uint64_t) { return UINT64_MAX; }

uint64_t LoadedCodeVersion() {
  static std::atomic<uint64_t> version;
  [[maybe_unused]] static const bool registered = [] {
    const auto count = [](const mach_header*, intptr_t) { ++version; };
    _dyld_register_func_for_add_image(count);
    _dyld_register_func_for_remove_image(count);
    return true;
  }();
  return version;
}

}  // namespace isoprof
