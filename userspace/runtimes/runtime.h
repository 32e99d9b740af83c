// What an adapter knows of one runtime that does not link the library: how to make it describe
// itself, and how to read what it then writes. The recorder's thread makes every call.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compat/process.h"
#include "model/records.h"
#include "runtimes/launch.h"
#include "runtimes/traces/trace_reader.h"
#include "symbols/binary.h"

namespace isoprof {

struct RuntimeIsolate {
  uint64_t key = 0;  // tells it from the process's others
  std::string name;
};

// What the recorder offers an adapter for one process. Thread ids are those that the process sees.
class RuntimeHost {
 public:
  virtual ~RuntimeHost() = default;

  virtual uint32_t local_pid() const = 0;
  virtual const FileView& files() const = 0;
  // The one that it had when it was first seen; may be empty.
  virtual const std::string& working_folder() const = 0;
  // Whether it began during the recording, and so with what Prepare() added.
  virtual bool is_new() const = 0;
  // Whether a jitdump or perf map has named any code.
  virtual bool has_code_names() const = 0;
  // The part of the recording in which the process lived. The end is known in Checkpoint() and
  // Finish().
  virtual int64_t begin_ns() const = 0;
  virtual int64_t end_ns() const = 0;

  virtual void AddRun(const RuntimeIsolate& isolate, uint32_t tid, Role role, int64_t begin_ns,
                      int64_t end_ns) = 0;
  virtual void AddTagRun(std::string_view vm_tag, uint32_t tid, int64_t begin_ns,
                         int64_t end_ns) = 0;
  virtual void AddIdleTime(const RuntimeIsolate& isolate, int64_t begin_ns, int64_t end_ns,
                           int64_t idle_ns) = 0;
  virtual void Note(const std::string& text) = 0;
};

// One process of a runtime, between two execs.
class RuntimeProcess {
 public:
  virtual ~RuntimeProcess() = default;

  // Makes a function of a name in the jitdump or perf map.
  virtual NamedFrame NameCode(std::string_view logged) const { return {std::string(logged)}; }
  // The recorder has it open, and needs its name no more.
  virtual void OnJitdump(const std::string& /*path*/) {}
  // At least once for each thread that is sampled in generated code.
  virtual void OnThreadInGeneratedCode(uint32_t /*tid*/) {}

  // In a long run that is stored in pieces: add the runs that are known so far, and keep nothing
  // of threads that have gone.
  virtual void Checkpoint() {}
  virtual void OnThreadGone(uint32_t /*tid*/) {}

  // These three are called in turn once the recording ends.
  // The process's own Chrome traces, as it names them. Those that are missing are passed over.
  virtual std::vector<std::string> TraceFiles() { return {}; }
  // Returns whether the event goes into the recording.
  virtual bool OnTraceEvent(const TraceEvent&) { return true; }
  // Adds the runs, says what was added or is missing, and removes the files that this caused.
  virtual void Finish() = 0;
};

struct RuntimeFile {
  const std::string& path;
  const ByteSource& bytes;
  uint64_t size;
  const FileOpener& opener;
};

class Runtime {
 public:
  virtual ~Runtime() = default;

  // For every launched command, since any may start the runtime.
  virtual void Prepare(Launch& launch) = 0;
  // Whether this file is the runtime's own executable or library. It may then put a binary that
  // knows more of it in the place of `binary`.
  virtual bool Claim(const RuntimeFile& file, std::unique_ptr<Binary>& binary) const = 0;
  // For a process that has mapped such a file. Both this and `host` outlive the result.
  virtual std::unique_ptr<RuntimeProcess> Adopt(RuntimeHost& host) = 0;
  // The VM tag of time under this function of a file that it claimed; mostly empty.
  virtual std::string_view TagOf(std::string_view /*function*/) const { return {}; }
};

std::vector<std::unique_ptr<Runtime>> AllRuntimes();

}  // namespace isoprof
