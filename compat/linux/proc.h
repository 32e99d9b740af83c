// Small helpers for /proc, shared by the Linux parts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/mapping.h"

namespace isoprof {

inline std::string ProcPath(uint32_t pid, const std::string& entry) {
  return "/proc/" + std::to_string(pid) + "/" + entry;
}

// Where a link of the process leads; empty if it has gone.
std::string ProcLink(uint32_t pid, const std::string& entry);

// The entries of a folder such as /proc/PID/task whose names are numbers.
Result<std::vector<uint32_t>> NumberedEntries(const std::string& folder);

// The numbers on the line "KEY:" of a status file's text.
std::vector<uint32_t> StatusNumbers(std::string_view status, std::string_view key);

// The fields of /proc/PID/stat that follow the name; none if the process has gone.
std::vector<std::string> StatFields(uint32_t pid);
constexpr size_t kStatState = 0;
constexpr size_t kStatUserTimeOfChildren = 13;
constexpr size_t kStatSystemTimeOfChildren = 14;
constexpr size_t kStatStartTime = 19;
constexpr size_t kStatStartOfCode = 23;
constexpr size_t kStatStartOfStack = 25;

// Mapping::path for the name that the kernel gives a mapping.
std::string MappedPath(std::string_view name);

struct MapsLine {
  Mapping mapping;
  bool is_code = false;
};
// Takes a line of /proc/PID/maps.
MapsLine ParseMapsLine(const std::string& line);

}  // namespace isoprof
