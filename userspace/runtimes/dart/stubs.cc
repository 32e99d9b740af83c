#include "runtimes/dart/stubs.h"

#include <vector>

namespace isoprof::dart {

// The table has a name and a handle of a Code for each stub. Older versions keep them together,
// with other words. Newer ones have two arrays, the second with the handles themselves, of two
// words.
std::map<uint64_t, std::string> FindStubs(const Heap& heap, const VmFile& file, uint64_t bias,
                                          uint64_t entry) {
  constexpr uint64_t kLargestSection = 8 << 20;
  constexpr int64_t kMostStubs = 1000;
  TargetMemory& memory = heap.memory();
  memory.Allow(uint64_t{2} << 30);
  const auto name_at = [&](uint64_t word) {
    return word - bias - file.constants.address < file.constants.size ? memory.Text(word, 128) : "";
  };
  const auto code_at = [&](uint64_t word) -> uint64_t {
    if (Heap::IsObject(word)) return word;
    const bool may_be_handle = word % 8 == 0 && word - bias > file.variables.back().address;
    return may_be_handle ? memory.Load(word + 8) : 0;
  };
  std::vector<uint64_t> names, codes;
  for (const FileSection& section : file.variables) {
    uint64_t at = bias + section.address;
    for (const uint64_t word : memory.Words(at, std::min(section.size, kLargestSection) / 8)) {
      if (name_at(word) == "InvokeDartCode") names.push_back(at);
      if (code_at(word) == entry) codes.push_back(at);
      at += 8;
    }
  }
  std::map<uint64_t, std::string> stubs;
  if (names.size() != 1 || codes.size() != 1) return stubs;
  int64_t name_bytes = 8;
  while (name_bytes < 64 && name_at(memory.Load(names[0] + name_bytes)).empty()) name_bytes += 8;
  const int64_t code_bytes = memory.Load(codes[0]) == entry ? 16 : name_bytes;
  for (const int64_t step : {1, -1}) {
    for (int64_t i = 0; i != step * kMostStubs; i += step) {
      const uint64_t code = code_at(memory.Load(codes[0] + i * code_bytes));
      std::string name = name_at(memory.Load(names[0] + i * name_bytes));
      if (name.empty() || heap.ClassOf(code) != heap.ClassOf(entry)) break;
      stubs[code] = std::move(name);
    }
  }
  return stubs;
}

}  // namespace isoprof::dart
