#include "compat/posix/loader.h"

#include <glob.h>
#include <link.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/text.h"
#include "compat/file.h"
#include "compat/process.h"

namespace isoprof {
namespace {

constexpr char kOwnProgram[] = "/proc/self/exe";

struct Executable {
  bool is_elf = false;
  bool is_go = false;
  std::pair<int, int> cpu;  // class and machine
  std::string loader;       // its file name; empty for a static program
};

Executable Examine(const std::string& path) {
  Executable executable;
  const Result<File> file = File::Open(path);
  std::string start(256, '\0');
  if (!file.ok() || !file->ReadAt(0, start).ok()) return executable;
  if (!start.starts_with(ELFMAG)) return executable;
  ElfW(Ehdr) header;
  std::memcpy(&header, start.data(), sizeof header);
  executable.is_elf = true;
  executable.cpu = {header.e_ident[EI_CLASS], header.e_machine};
  for (size_t i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment{};
    if (!file->ReadAt(header.e_phoff + i * sizeof segment,
                      {reinterpret_cast<char*>(&segment), sizeof segment})
             .ok())
      break;
    const std::string first = ReadPart(*file, segment.p_offset, 256);
    if (segment.p_type == PT_INTERP)
      executable.loader = std::filesystem::path(first.c_str()).filename();
    // Go's own linker puts this at the start of the data.
    executable.is_go = executable.is_go || first.starts_with("\xff Go buildinf:");
  }
  return executable;
}

}  // namespace

std::string OwnProgramPath() {
  std::error_code ignored;
  return std::filesystem::read_symlink(kOwnProgram, ignored);
}

std::string WhyLoaderRefuses(const std::string& path) {
  if (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0)
    return "has file capabilities";
  const Executable executable = Examine(path);
  const Executable own = Examine(kOwnProgram);
  if (!executable.is_elf) return {};
  if (executable.cpu != own.cpu) return "is 32-bit, or for another CPU";
  if (executable.loader.empty() && executable.is_go)
    return "is statically linked, as Go is unless it is built with cgo and "
           "-ldflags=-linkmode=external";
  if (executable.loader.empty()) return "is statically linked";
  if (executable.loader != own.loader)
    return "uses another C library, with the loader " + Printable(executable.loader);
  return {};
}

LoaderFacts FactsOfLoader() {
  // A child on musl would fail to start with the library. Only glibc expands $LIB, and musl passes
  // over
  // a path that it cannot open.
  glob_t found{};
  const bool has_musl = glob("/lib/ld-musl-*.so.1", 0, nullptr, &found) == 0;
  globfree(&found);
  return {"LD_PRELOAD", " :", "Run isoprof with sudo and the bpf backend",
          has_musl ? "/$LIB/../../../.." : ""};
}

}  // namespace isoprof
