#include "backends/ebpf/cpus.h"

#include <charconv>
#include <string>

#include "base/text.h"
#include "compat/file.h"

namespace isoprof {

std::vector<uint32_t> ParseCpuList(std::string_view text) {
  std::vector<uint32_t> cpus;
  for (const std::string_view range : Split(text, ",\n")) {
    const char* end = range.data() + range.size();
    uint16_t first = 0;
    const auto [dash, error] = std::from_chars(range.data(), end, first);
    if (error != std::errc()) continue;
    uint16_t last = first;
    if (dash != end) std::from_chars(dash + 1, end, last);
    for (uint32_t cpu = first; cpu <= last; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

Result<std::vector<uint32_t>> OnlineCpus() {
  const Result<std::string> text = ReadWholeFile("/sys/devices/system/cpu/online");
  std::vector<uint32_t> cpus = ParseCpuList(text.ok() ? *text : "");
  if (cpus.empty()) return Error{"cannot list the CPUs: is /sys mounted?"};
  return cpus;
}

}  // namespace isoprof
