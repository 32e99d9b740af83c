#include "compat/preload.h"

#include <link.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>

#include "base/text.h"
#include "compat/file.h"

namespace isoprof {
namespace {

constexpr char kOwnProgram[] = "/proc/self/exe";

struct Executable {
  std::string script_interpreter;
  bool is_elf = false;
  std::pair<int, int> cpu;  // class and machine
  std::string loader;       // its file name; empty for a static program
};

Executable Examine(const std::string& path) {
  Executable executable;
  const Result<File> file = File::Open(path);
  std::string start(256, '\0');
  if (!file.ok() || !file->ReadAt(0, start).ok()) return executable;
  if (start.starts_with("#!")) {
    const auto words = Split(std::string_view(start.c_str()).substr(2), " \t\r\n");
    if (!words.empty()) executable.script_interpreter = words.front();
  }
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
    std::string loader(256, '\0');
    if (segment.p_type != PT_INTERP || !file->ReadAt(segment.p_offset, loader).ok()) continue;
    executable.loader = std::filesystem::path(loader.c_str()).filename();
    break;
  }
  return executable;
}

bool GainsRights(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return false;
  return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
         (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
         (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0);
}

// Empty if nothing is known to stand in the way.
std::string WhyNotPreloaded(std::string path) {
  constexpr int kMostInterpreters = 4;
  Executable executable = Examine(path);
  for (int i = 0; i < kMostInterpreters && !executable.script_interpreter.empty(); ++i) {
    executable = Examine(path = executable.script_interpreter);
  }
  const Executable own = Examine(kOwnProgram);
  path = Printable(path);
  if (GainsRights(path)) return path + " is setuid, setgid or has file capabilities";
  if (!executable.is_elf) return {};
  if (executable.cpu != own.cpu) return path + " is 32-bit, or for another CPU";
  if (executable.loader.empty()) return path + " is statically linked";
  if (executable.loader != own.loader)
    return path + " uses another C library, with the loader " + Printable(executable.loader);
  return {};
}

void Append(std::map<std::string, std::string>& environment, const char* name,
            const std::string& item) {
  const char* own = std::getenv(name);
  environment[name] = own && *own ? own + (":" + item) : item;
}

}  // namespace

Result<std::string> FindPreloadLibrary() {
  std::error_code ignored;
  const std::string path =
      (std::filesystem::read_symlink(kOwnProgram, ignored).parent_path() / ISOPROF_PRELOAD_PATH)
          .lexically_normal();
  if (const auto file = File::Open(path); !file.ok())
    return Error{"the fallback's library is missing: " + file.error().message};
  if (path.find_first_of(" :") != std::string::npos) {
    return Error{"cannot preload " + Printable(path) +
                 ": the loader takes no space or colon in a path; install isoprof elsewhere"};
  }
  return path;
}

Status AddPreload(const std::string& program, std::map<std::string, std::string>& environment) {
  if (const std::string why = WhyNotPreloaded(program); !why.empty()) {
    return Error{"cannot record this command without BPF: " + why +
                 ", so the sampler cannot be preloaded into it. Run isoprof with sudo and the bpf "
                 "backend, or link the program with libisoprof and set ISOPROF_OUTPUT"};
  }
  ISOPROF_ASSIGN(const std::string library, FindPreloadLibrary());
  Append(environment, "LD_PRELOAD", library);
  // A program built with AddressSanitizer would refuse to start behind any other library.
  Append(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
  return {};
}

}  // namespace isoprof
