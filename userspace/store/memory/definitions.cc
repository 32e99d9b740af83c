#include "store/memory/definitions.h"

#include <algorithm>

namespace isoprof {
namespace {

template <typename Value>
const Value& FindOrEmpty(const std::unordered_map<uint32_t, Value>& map, uint32_t id) {
  static const auto* const empty = new Value();
  const auto found = map.find(id);
  return found == map.end() ? *empty : found->second;
}

template <typename Value>
void KeepOnly(std::unordered_map<uint32_t, Value>& map, const FlatMap<bool>& used) {
  std::erase_if(map, [&](const auto& entry) { return !used.Find(entry.first); });
}

}  // namespace

void Definitions::OnLocation(const Location& location) {
  locations_[location.id] = {location.address,    location.module,
                             location.vm_tag,     location.kind,
                             location.has_symbol, {location.frames.begin(), location.frames.end()}};
}

const std::string& Definitions::StringOf(StringId id) const { return FindOrEmpty(strings_, id); }
Module Definitions::ModuleOf(ModuleId id) const { return FindOrEmpty(modules_, id); }
Thread Definitions::ThreadOf(ThreadId id) const { return FindOrEmpty(threads_, id); }
Isolate Definitions::IsolateOf(IsolateId id) const { return FindOrEmpty(isolates_, id); }

Location Definitions::LocationOf(LocationId id) const {
  const auto found = locations_.find(id);
  if (found == locations_.end()) return {};
  const KeptLocation& kept = found->second;
  return {id, kept.kind, kept.module, kept.address, kept.frames, kept.has_symbol, kept.vm_tag};
}

Stack Definitions::StackOf(StackId id) const {
  // Counted from the first, so that the order holds when the ids wrap around.
  const StackId first = stacks_.empty() ? 0 : stacks_.front().id;
  const auto found = std::partition_point(stacks_.begin(), stacks_.end(), [&](const Stack& stack) {
    return stack.id - first < id - first;
  });
  return found != stacks_.end() && found->id == id ? *found : Stack();
}

size_t Definitions::size() const {
  // In units of a stack's memory, roughly.
  return stacks_.size() +
         8 * (strings_.size() + locations_.size() + threads_.size() + isolates_.size());
}

void Definitions::Sweep(Uses uses) {
  FlatMap<bool> locations;
  FlatMap<bool> modules;
  for (auto stack = stacks_.rbegin(); stack != stacks_.rend(); ++stack) {
    if (!uses.stacks.Find(stack->id)) continue;
    uses.stacks[stack->caller] = true;
    locations[stack->location] = true;
  }
  std::erase_if(stacks_, [&](const Stack& stack) { return !uses.stacks.Find(stack.id); });
  stacks_.shrink_to_fit();
  KeepOnly(locations_, locations);
  KeepOnly(threads_, uses.threads);
  KeepOnly(isolates_, uses.isolates);

  const auto use = [&](std::initializer_list<StringId> ids) {
    for (const StringId id : ids) uses.strings[id] = true;
  };
  for (const auto& [id, kept] : locations_) {
    modules[kept.module] = true;
    use({kept.vm_tag});
    for (const Frame& frame : kept.frames)
      use({frame.function, frame.file, frame.function_file, frame.signature});
  }
  KeepOnly(modules_, modules);
  for (const auto& [id, module] : modules_) use({module.path, module.build_id});
  for (const auto& [id, thread] : threads_) use({thread.name, thread.process_name});
  for (const auto& [id, isolate] : isolates_) use({isolate.name});
  KeepOnly(strings_, uses.strings);
}

void Definitions::SendTo(RecordSink& sink) const {
  for (const auto& [id, text] : strings_) sink.OnString(id, text);
  for (const auto& [id, module] : modules_) sink.OnModule(module);
  for (const auto& [id, kept] : locations_) sink.OnLocation(LocationOf(id));
  for (const Stack& stack : stacks_) sink.OnStack(stack);
  for (const auto& [id, thread] : threads_) sink.OnThread(thread);
  for (const auto& [id, isolate] : isolates_) sink.OnIsolate(isolate);
}

}  // namespace isoprof
