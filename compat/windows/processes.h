// Processes, threads and jobs by their handles.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compat/process.h"
#include "compat/windows/win32.h"

namespace isoprof {

// With the rights to list its threads, read its memory and wait for it.
Result<UniqueHandle> OpenToRead(uint32_t pid);

// Its live threads, and perhaps some that have just ended.
std::vector<uint32_t> ThreadsOf(HANDLE process);
// What SetThreadDescription gave it, or else the name of its process's program.
std::string NameOfThread(HANDLE process, HANDLE thread);
// The image that is mapped at `address`; empty if there is none.
std::string ImagePathAt(HANDLE process, uint64_t address);
// An image is one mapping, in which an offset is an address relative to its base.
std::optional<Mapping> ImageAt(HANDLE process, uint64_t address);

// The job of a command that this process has launched, which also holds the command's children.
UniqueHandle JobOfCommand(uint32_t pid);
std::vector<uint32_t> ProcessesOf(HANDLE job);
// With that of its children, for a launched command. Nothing if the system does not tell.
std::optional<int64_t> CpuTimeOfProcess(HANDLE process);

}  // namespace isoprof
