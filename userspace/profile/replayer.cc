#include "profile/replayer.h"

namespace isoprof {
namespace {

bool FirstUse(std::vector<bool>& sent, uint32_t id) {
  if (id == 0 || sent[id]) return false;
  sent[id] = true;
  return true;
}

}  // namespace

void Replayer::Send(const Sample& sample) {
  NeedStack(sample.stack);
  NeedThread(sample.thread);
  NeedIsolate(sample.isolate);
  for (const auto text : kTextsOfSample) NeedString(sample.*text);
  sink_.OnSample(sample);
}

void Replayer::Send(const Event& event) {
  NeedThread(event.thread);
  NeedIsolate(event.isolate);
  NeedString(event.stream);
  NeedString(event.name);
  for (const Argument& argument : event.arguments) NeedString(argument.key);
  sink_.OnEvent(event);
}

void Replayer::Send(const Wake& wake) {
  NeedStack(wake.stack);
  NeedThread(wake.thread);
  NeedIsolate(wake.isolate);
  sink_.OnWake(wake);
}

void Replayer::Send(const IdleTime& idle) {
  NeedIsolate(idle.isolate);
  sink_.OnIdleTime(idle);
}

void Replayer::NeedString(StringId id) {
  if (FirstUse(strings_, id)) sink_.OnString(id, tables_.strings[id]);
}

void Replayer::NeedModule(ModuleId id) {
  if (!FirstUse(modules_, id)) return;
  NeedString(tables_.modules[id].path);
  NeedString(tables_.modules[id].build_id);
  sink_.OnModule(tables_.modules[id]);
}

void Replayer::NeedLocation(LocationId id) {
  if (!FirstUse(locations_, id)) return;
  const ProfileLocation& location = tables_.locations[id];
  NeedModule(location.module);
  std::vector<Frame> frames;
  for (const ProfileFrame& frame : location.frames) {
    const ProfileFunction& function = tables_.functions[frame.function];
    for (const StringId text : {function.name, frame.file, function.file, function.signature})
      NeedString(text);
    frames.push_back({function.name, frame.file, frame.line, function.line, function.column,
                      function.file == frame.file ? 0 : function.file, function.signature});
  }
  const FrameKind kind = tables_.functions[location.frames.front().function].kind;
  sink_.OnLocation({id, kind, location.module, location.address, frames, location.has_symbol});
}

void Replayer::NeedStack(StackId id) {
  std::vector<StackId> unsent;
  for (; FirstUse(stacks_, id); id = tables_.stacks[id].caller) unsent.push_back(id);
  for (; !unsent.empty(); unsent.pop_back()) {
    const Stack& stack = tables_.stacks[unsent.back()];
    NeedLocation(stack.location);
    sink_.OnStack(stack);
  }
}

void Replayer::NeedThread(ThreadId id) {
  if (!FirstUse(threads_, id)) return;
  NeedString(tables_.threads[id].name);
  NeedString(tables_.threads[id].process_name);
  sink_.OnThread(tables_.threads[id]);
}

void Replayer::NeedIsolate(IsolateId id) {
  if (!FirstUse(isolates_, id)) return;
  NeedString(tables_.isolates[id].name);
  sink_.OnIsolate(tables_.isolates[id]);
}

}  // namespace isoprof
