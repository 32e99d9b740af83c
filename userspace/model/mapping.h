// A range of executable memory in a process.
#pragma once

#include <cstdint>
#include <string>

namespace isoprof {

struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  std::string path;  // as the process sees it; empty for anonymous memory; or kVdsoPath
  // Tell the mapped file from a later one of the same name; 0 where unknown.
  uint64_t inode = 0;
  uint64_t inode_generation = 0;
  int64_t time_ns = 0;  // at which it was made, on the recorder's clock; 0 if unknown
};

constexpr char kVdsoPath[] = "[vdso]";

}  // namespace isoprof
