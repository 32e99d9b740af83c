// One runtime that does not link the library. It is offered each module that a target maps, and
// gives a reader to the targets that map one of its own.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.h"
#include "runtimes/launch.h"
#include "runtimes/vm_reader.h"
#include "symbols/binary.h"

namespace isoprof {

struct RuntimeFile {
  const std::string& path;
  const ByteSource& bytes;
  uint64_t size;
  const FileOpener& opener;
};

// What to add to a file's addresses, in a process that has this mapping of its section `text`.
inline uint64_t BiasOf(const FileSection& text, const Mapping& code) {
  return code.start - code.file_offset - (text.address - text.offset);
}

// A file's code may lie in several segments, each with a bias of its own.
inline bool MapsSection(const Mapping& code, const FileSection& text) {
  return text.offset - code.file_offset < code.end - code.start;
}

struct ExaminedRuntime {
  const RuntimeFacts* facts;  // may be null
  const Mapping& mapping;     // of the file that they are from
  const FileView& files;
  uint32_t pid;
};

class Runtime {
 public:
  virtual ~Runtime() = default;

  // For every launched command, since any may start the runtime.
  virtual void Prepare(Launch&) {}
  // Whether this file is the runtime's own executable or library. It may then put a binary that
  // knows more of it in the place of `binary`. It runs in an errand, on any thread.
  virtual bool Claim(const RuntimeFile& file, std::unique_ptr<Binary>& binary) const = 0;
  // For a file that it has claimed, in the same errand. The result may be null.
  virtual std::shared_ptr<const RuntimeFacts> Learn(const RuntimeFile&, const Binary&) const {
    return nullptr;
  }
  // For `doctor`: what a recording of a running process with such a file would have.
  virtual std::vector<Finding> Examine(const ExaminedRuntime& runtime) const = 0;
  // For a process that has mapped such a file. Both this and `host` outlive the result.
  virtual std::unique_ptr<VmReader> MakeReader(VmHost& host) = 0;
  // The VM tag of time under this function of a file that it claimed; mostly empty.
  virtual std::string_view TagOf(std::string_view /*function*/) const { return {}; }
  // Whether a forked child goes on running it, and so gets a reader too.
  virtual bool survives_fork() const { return false; }
  // Whether the code of its files that has no unwind rules is its own work, with frame pointers.
  virtual bool generates_code_of_files() const { return false; }
};

std::vector<std::unique_ptr<Runtime>> AllRuntimes();

}  // namespace isoprof
