// The definitions that records in memory refer to, by the ids that their maker gave them.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "base/flat_map.h"
#include "model/record_sink.h"

namespace isoprof {

// Looking up an id that is not defined gives an empty definition.
class Definitions : public RecordSink {
 public:
  // The ids that kept records refer to.
  struct Uses {
    FlatMap<bool> strings, stacks, threads, isolates;
  };

  void OnString(StringId id, std::string_view text) override { strings_[id] = text; }
  void OnModule(const Module& module) override { modules_[module.id] = module; }
  void OnLocation(const Location& location) override;
  void OnStack(const Stack& stack) override { stacks_.push_back(stack); }
  void OnThread(const Thread& thread) override { threads_[thread.id] = thread; }
  void OnIsolate(const Isolate& isolate) override { isolates_[isolate.id] = isolate; }

  const std::string& StringOf(StringId id) const;
  Module ModuleOf(ModuleId id) const;
  Location LocationOf(LocationId id) const;
  Stack StackOf(StackId id) const;
  Thread ThreadOf(ThreadId id) const;
  Isolate IsolateOf(IsolateId id) const;

  size_t size() const;
  // Drops all that `uses` does not lead to.
  void Sweep(Uses uses);
  void SendTo(RecordSink& sink) const;

 private:
  struct KeptLocation {
    uint64_t address = 0;
    ModuleId module = 0;
    StringId vm_tag = 0;
    FrameKind kind = FrameKind::kNative;
    bool has_symbol = false;
    std::vector<Frame> frames;
  };

  std::unordered_map<StringId, std::string> strings_;
  std::unordered_map<ModuleId, Module> modules_;
  std::unordered_map<LocationId, KeptLocation> locations_;
  std::vector<Stack> stacks_;  // as they came: by id, and callers first
  std::unordered_map<ThreadId, Thread> threads_;
  std::unordered_map<IsolateId, Isolate> isolates_;
};

}  // namespace isoprof
