// Another process's memory, through /proc/PID/mem. Thousands of VMs share a few descriptors: the
// one that was read longest ago is closed, and is opened again if it still leads to the same image.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/bytes.h"
#include "base/result.h"

namespace isoprof {

constexpr size_t kMaxOpenMemories = 512;

// Any thread may read the result.
Result<std::shared_ptr<const ByteSource>> OpenProcessMemory(uint32_t pid);

}  // namespace isoprof
