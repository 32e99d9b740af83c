// Reads the names, files and lines of the JIT's functions. It runs in errands.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtimes/dart/heap.h"
#include "runtimes/survey/site.h"

namespace isoprof::dart {

// Without the keys that the VM adds to private names: "_Box@12345" is "_Box".
std::string WithoutKeys(std::string_view name);
// These are empty if the object is no such thing.
std::string NameOfClass(const Heap& heap, uint64_t klass);
// As a stack trace has it: "Box.fill", "new Box.empty", "main.<anonymous closure>".
std::string NameOfFunction(const Heap& heap, uint64_t function);

class Functions {
 public:
  // `offset` is in its source, or negative.
  SurveyedCall CallOf(const Heap& heap, uint64_t function, int32_t offset);
  std::shared_ptr<const NamedFrame> Stub(const std::string& name) {
    return shared_.Share({"[Stub] " + name});
  }

 private:
  const std::vector<uint32_t>& LineStarts(const Heap& heap, uint64_t script,
                                          const std::string& url);

  SharedFunctions shared_;
  std::unordered_map<uint64_t, std::vector<uint32_t>> line_starts_;
  size_t line_count_ = 0;
};

}  // namespace isoprof::dart
