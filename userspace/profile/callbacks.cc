#include "profile/callbacks.h"

#include "profile/libraries.h"

namespace isoprof {
namespace {

// Of two frames on a stack, a later one decides the callback only if it ranks higher, or is a loop.
enum class Found : uint8_t { kNothing, kLoop, kLibrary, kOwn, kNoRoot };

Found Classify(const CodeName& code) {
  if (code.function == kTruncatedFrame) return Found::kNoRoot;
  if (!IsScript(code.kind) || code.function == "[unknown]") return Found::kNothing;
  if (IsEventLoop(code) || IsSelector(code)) return Found::kLoop;
  if (!IsLibrary(code)) return Found::kOwn;
  return code.file.empty() ? Found::kNothing : Found::kLibrary;
}

}  // namespace

std::vector<FunctionId> CallbacksOf(const ProfileTables& tables) {
  std::vector<Found> of_function;
  for (FunctionId id = 0; id < tables.functions.size(); ++id)
    of_function.push_back(Classify(NameOfFunction(tables, id)));
  std::vector<Found> found(tables.stacks.size());
  std::vector<FunctionId> callbacks(tables.stacks.size());
  for (const Stack& stack : tables.stacks) {
    Found& so_far = found[stack.id] = found[stack.caller];
    FunctionId& callback = callbacks[stack.id] = callbacks[stack.caller];
    const std::vector<ProfileFrame>& frames = tables.locations[stack.location].frames;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      const Found next = of_function[frame->function];
      if (next <= so_far && next != Found::kLoop) continue;
      so_far = next;
      callback = next == Found::kLoop     ? kNoCallback
                 : next == Found::kNoRoot ? kAnyCallback
                                          : frame->function;
    }
  }
  return callbacks;
}

}  // namespace isoprof
