// A host for one VM reader, with no recorder around it. It keeps what the reader defines.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtimes/vm_reader.h"

namespace isoprof::test {

class OnlyMemory final : public FileView {
 public:
  explicit OnlyMemory(std::shared_ptr<const ByteSource> memory) : memory_(std::move(memory)) {}

  Result<File> Open(const std::string&) const override { return Error{"it has no files"}; }
  Result<MappedFile> OpenMapped(uint32_t, const Mapping&) const override {
    return Error{"it has no files"};
  }
  Result<std::shared_ptr<const ByteSource>> OpenMemory(uint32_t) const override { return memory_; }

 private:
  const std::shared_ptr<const ByteSource> memory_;
};

class ReaderHost final : public VmHost, private RecordSink {
 public:
  ReaderHost(Errands& errands, uint32_t pid, const TargetFiles::View& view)
      : files_(
            errands, [view](const TargetFiles::View&) { return view; }, view),
        pid_(pid) {}

  Tables& tables() override { return tables_; }
  TargetFiles& files() override { return files_; }
  uint32_t pid() const override { return pid_; }
  uint32_t local_pid() override { return pid_; }
  int64_t clock_offset_ns() override { return 0; }
  bool is_new() const override { return false; }
  int64_t begin_ns() const override { return 0; }
  bool has_exited() const override { return false; }
  bool is_replaced() const override { return false; }
  Status SetRecipe(const void*, const isoprof_recipe& next) override {
    return recipe = next, Status();
  }
  ThreadId ThreadOf(uint32_t, std::string_view name) override { return thread = name, 1; }
  std::string NameOfThread(uint32_t) const override { return thread; }
  uint32_t TidOf(uint32_t tid) override { return tid; }
  uint32_t LocalTidOf(uint32_t tid) override { return tid; }
  ThreadId RecallThread(uint32_t, std::string_view) override { return 1; }
  bool HasThread(uint32_t) override { return true; }
  NamedFrame NameLoggedCode(std::string_view) override { return {}; }
  bool HasLoggedCode() const override { return false; }
  std::shared_ptr<Pending<std::vector<FunctionRange>>> FindFunction(uint64_t) override {
    return files_.Post([parts = function](const TargetFiles::View&) { return parts; });
  }

  std::vector<FunctionRange> function;  // around every address
  isoprof_recipe recipe{};
  std::string thread;
  std::map<StringId, std::string> strings;
  std::map<IsolateId, std::string> isolates;
  std::map<LocationId, std::vector<std::string>> locations;
  std::vector<IdleTime> idle_times;

 private:
  void OnString(StringId id, std::string_view text) override { strings[id] = text; }
  void OnIsolate(const Isolate& isolate) override { isolates[isolate.id] = strings[isolate.name]; }
  void OnIdleTime(const IdleTime& idle) override { idle_times.push_back(idle); }
  void OnLocation(const Location& location) override {
    for (const Frame& frame : location.frames) {
      locations[location.id].push_back(strings[frame.function] +
                                       (frame.line != 0 ? ":" + std::to_string(frame.line) : ""));
    }
  }

  Tables tables_{*this};
  TargetFiles files_;
  const uint32_t pid_;
};

}  // namespace isoprof::test
