// A snapshot of a real Node, made when a test runs: the pages of its memory that the reader of V8
// touches, while it waits in JavaScript of each tier under WebAssembly.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtimes/v8/namer.h"
#include "tests/support/patched_memory.h"

namespace isoprof::test {

class NodeSnapshot {
 public:
  // Runs the `node` on PATH. It throws if that cannot be read.
  explicit NodeSnapshot(const std::string& workloads);

  // "name:line" for each call, the innermost first, as read from the snapshot with these changes.
  std::vector<std::string> Name(const std::vector<Patch>& patches) const;

  const v8::Layout& layout() const { return *build_->layout; }
  const std::vector<v8::Site>& sites() const { return sites_; }
  // The addresses of the words that the reader has looked at closely, and their values.
  const std::vector<Patch>& words() const { return words_; }

 private:
  std::vector<std::string> NameIn(const std::shared_ptr<const ByteSource>& memory) const;
  void FindSites(const std::shared_ptr<const ByteSource>& memory, uint64_t sp);

  std::shared_ptr<const v8::Build> build_;
  uint64_t thread_pointer_ = 0;
  std::vector<v8::Site> sites_;
  mutable std::map<uint64_t, std::string> pages_;  // only the constructor adds to them
  std::vector<Patch> words_;
};

}  // namespace isoprof::test
