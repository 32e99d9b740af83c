#include "runtimes/dart/tick.h"

#include "model/records.h"
#include "runtimes/recipe_run.h"
#include "runtimes/recipe_writer.h"

namespace isoprof::dart {
namespace {

using Label = RecipeWriter::Label;
constexpr int kBlockBytes = 32;

}  // namespace

isoprof_recipe WriteSearchRecipe() {
  RecipeWriter write;
  const Cell pointer = write.NewCell(), at = write.NewCell(), thread = write.NewCell();
  const Cell block = write.NewBlock();
  const Label look = write.NewLabel(), next = write.NewLabel(), found = write.NewLabel();
  const Label copy = write.NewLabel();
  write.ThreadPointer(pointer);
  write.Keep({pointer});
  write.Register(thread, kThreadRegister);
  write.IfBelow(thread, 1 << 16, kEnd);
  write.Add(at, pointer, -kThreadLocalBytes);
  write.Place(look);
  write.Read(block, at, 0, next);
  write.IfEqual(block, thread, found);
  write.Place(next);
  write.Add(at, at, 8);
  write.IfBelow(at, pointer, look);
  write.Jump(kEnd);

  write.Place(found);
  write.KeepFrom(at, 2);
  write.Set(at, thread);
  write.Place(copy);
  write.Read(block, at, 0, kEnd, kBlockBytes);
  write.KeepFrom(block, kBlockBytes / 8);
  write.Add(at, at, kBlockBytes);
  write.IfBelow(at, thread + kThreadBytes, copy);
  return write.Finish();
}

SearchTick::SearchTick(std::span<const uint64_t> findings) {
  if (findings.size() >= 2) thread_pointer = findings[1];
  if (findings.size() < 4) return;
  slot = static_cast<int>(findings[2] - thread_pointer);
  thread = findings[3];
  words = findings.subspan(4);
}

isoprof_recipe WriteRecipe(const Layout& layout) {
  RecipeWriter write;
  const Cell pointer = write.NewCell(), thread = write.NewCell(), vm_tag = write.NewCell();
  const Cell isolate = write.NewCell(), mutator = write.NewCell();
  const Cell name = write.NewCell();
  write.NewCell();  // the port
  const Cell block = write.NewBlock();
  write.ThreadPointer(pointer);
  write.Read(thread, pointer, layout.slot, kEnd);
  write.IfEqual(thread, 0, kEnd);
  if (layout.vm_tag != 0) write.Read(vm_tag, thread, layout.vm_tag, kEnd);
  write.Read(isolate, thread, layout.isolate, kEnd);
  write.KeepFrom(pointer, 4);
  const Label has_isolate = write.NewLabel();
  write.IfBelow(kZero, isolate, has_isolate);
  // While it collects or compiles for the whole group, a mutator is in no isolate. But it keeps its
  // own waiting, so the time counts for that one.
  if (layout.owner != 0) {
    write.Read(isolate, thread, layout.owner, kEnd);
    write.Read(mutator, isolate, layout.mutator, kEnd);
    write.IfEqual(mutator, thread, has_isolate);
  }
  write.Jump(kEnd);
  write.Place(has_isolate);
  write.Read(mutator, isolate, layout.mutator, kEnd);
  write.Read(name, isolate, layout.name, kEnd, 16);
  write.KeepFrom(mutator, 3);
  write.Read(block, layout.has_user_tag_in_thread ? thread : isolate, layout.user_tag, kEnd, 16);
  write.KeepFrom(block, 2);
  // The second half may lie past the end of the heap.
  for (const int offset : {0, kBlockBytes}) {
    write.Read(block, name, offset, kEnd, kBlockBytes);
    write.KeepFrom(block, kBlockBytes / 8);
  }
  return write.Finish();
}

std::vector<uint64_t> FollowLate(TargetMemory& memory, const Layout& layout,
                                 uint64_t thread_pointer) {
  memory.Allow(1 << 20);
  RecipeRun run;
  const std::span<const uint64_t> findings =
      run.Follow(WriteRecipe(layout), memory, thread_pointer);
  return {findings.begin(), findings.end()};
}

Tick::Tick(std::span<const uint64_t> findings) {
  constexpr size_t kName = 10;
  if (findings.size() < 5) return;
  thread_pointer = findings[1];
  thread = findings[2];
  vm_tag = findings[3];
  is_hidden = findings[4] == 0;
  if (findings.size() <= kName || !IsPort(findings[7])) return;
  is_mutator = findings[5] == thread;
  port = findings[7];
  user_tag = findings[8];
  user_tag_object = findings[9];
  name = {reinterpret_cast<const char*>(&findings[kName]), 8 * (findings.size() - kName)};
  name = name.substr(0, std::min<size_t>(name.find('\0'), 2 * size_t{kBlockBytes}));
}

// The three tags after that for Dart's code were once all the collector's. The first of them went
// to an interpreter, some versions before the user's tag moved to the Thread.
std::string_view Tick::VmTag(const Layout& layout) const {
  enum : uint64_t { kVm = 3, kOptimizing, kCompiling, kLoading, kRegExp, kDart, kInterpreted };
  constexpr uint64_t kLastOfCollector = 11, kLastTag = 32;
  if (vm_tag < kVm) return {};
  if (vm_tag == kDart || (vm_tag == kInterpreted && layout.has_user_tag_in_thread)) return "Dart";
  if (vm_tag > kVm && vm_tag < kDart) return kCompileTag;
  if (vm_tag > kDart && vm_tag <= kLastOfCollector) return kGcTag;
  // Under a call from Dart, the tag is the address of the function.
  return vm_tag > kLastTag ? "Runtime" : "VM";
}

}  // namespace isoprof::dart
