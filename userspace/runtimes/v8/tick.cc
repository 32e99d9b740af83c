#include "runtimes/v8/tick.h"

#include <array>

#include "runtimes/recipe_writer.h"
#include "runtimes/v8/heap.h"

namespace isoprof::v8 {
namespace {

using Label = RecipeWriter::Label;
using Three = std::array<Cell, 3>;  // neighbours

// A helper of the collector has the objects that it works on in its registers. Those that calls
// preserve hold nothing of earlier tasks. This keeps the heap that each would belong to.
void WriteHeaps(RecipeWriter& write, const Layout& layout, Cell cell) {
  constexpr int64_t kPage = 256 << 10;
  if (layout.page_heap == 0) return;
  for (const unsigned reg : layout.arch == Arch::kX86_64 ? std::array{3, 12, 13, 14, 15}
                                                         : std::array{19, 20, 21, 22, 23}) {
    const Label next = write.NewLabel();
    write.Register(cell, reg);
    write.Mask(cell, cell, -kPage);
    write.Read(cell, cell, layout.page_heap, next);
    write.Keep({cell});
    write.Place(next);
  }
}

// Keeps the thread pointer, the isolate and its state. Leaves V8's newest frame in `fp`.
void WriteStart(RecipeWriter& write, const Layout& layout, std::optional<int64_t> slot, Cell fp,
                Cell spare, Three words) {
  const auto [thread, isolate, state] = words;
  write.ThreadPointer(thread);
  if (!slot) {
    write.KeepFrom(thread, 3);
    return write.Register(fp, RegistersOf(layout.arch).fp);
  }
  const Label no_isolate = write.NewLabel();
  const Label in_isolate = write.NewLabel();
  const Label found = write.NewLabel();
  write.Read(isolate, thread, *slot, no_isolate);
  write.IfEqual(isolate, 0, no_isolate);
  write.Read(state, isolate, layout.vm_state(), no_isolate, 2);
  write.Jump(in_isolate);
  write.Place(no_isolate);
  write.Set(isolate, kZero);
  write.KeepFrom(thread, 3);
  WriteHeaps(write, layout, spare);
  write.Jump(kEnd);

  write.Place(in_isolate);
  write.KeepFrom(thread, 3);
  // Below sp, an address is null, or on the stack of another thread of the isolate.
  const Cell sp = thread;
  write.Register(sp, RegistersOf(layout.arch).sp);
  write.Read(spare, isolate, layout.entry_sp, kEnd);
  write.IfBelow(spare, sp, kEnd);
  write.IfBelow(sp, spare + -(int64_t{1} << 30), kEnd);
  for (const int newest : {layout.exit_frame, layout.fast_frame}) {
    write.Read(fp, isolate, newest, kEnd);
    write.IfBelow(sp, fp, found);
  }
  write.Register(fp, RegistersOf(layout.arch).fp);
  write.Place(found);
}

// A read is the dearest step. So one takes both the function's script and its number, which is the
// upper half of the third word, and the script's id serves for all its frames in a row.
void WriteOldFingerprint(RecipeWriter& write, const Layout& layout, Cell shared, Cell fingerprint,
                         Three words, Label on_failure) {
  const Cell known_script = write.NewCell();
  const Cell id = write.NewCell();
  const Label is_known = write.NewLabel();
  write.Read(words[0], shared, layout.shared_script - 1, on_failure, 24);
  write.IfEqual(words[0], known_script, is_known);
  write.Set(known_script, words[0]);
  write.Read(id, known_script, kScriptId + 4 - 1, on_failure, 4);
  write.Place(is_known);
  write.Mask(fingerprint, words[2], -(int64_t{1} << 32));
  write.Add(fingerprint, fingerprint, id);
}

}  // namespace

isoprof_recipe WriteRecipe(const Layout& layout, std::optional<int64_t> isolate_slot) {
  RecipeWriter write;
  const Cell fp = write.NewCell();
  const Cell spare = write.NewCell();
  const Three three{write.NewCell(), write.NewCell(), write.NewCell()};
  WriteStart(write, layout, isolate_slot, fp, spare, three);
  // These three are a frame's words, and the next three a Sighting.
  const Cell function = write.NewCell();
  const Cell marker = write.NewCell();
  const Cell next = write.NewCell();
  const Cell closure = write.NewCell();
  const Cell shared = write.NewCell();
  const Cell fingerprint = write.NewCell();
  const Label frame = write.NewLabel();
  const Label entry = write.NewLabel();
  const Label up = write.NewLabel();

  write.Place(frame);
  write.Read(function, fp, layout.frame_function, kEnd, 24);
  write.IfEqual(marker, layout.entry_marker, entry);
  write.IfEqual(marker, layout.construct_entry_marker, entry);
  for (const Cell pointer : {marker, function}) {
    write.Mask(spare, pointer, 1);
    write.IfEqual(spare, 0, up);
  }
  write.IfEqual(function, closure, up);
  write.Set(closure, function);
  write.Read(shared, closure, layout.function_shared - 1, up);
  if (layout.has_unique_ids) {
    write.Read(fingerprint, shared, layout.shared_literal - 1, up);
  } else {
    WriteOldFingerprint(write, layout, shared, fingerprint, three, up);
  }
  write.KeepFrom(closure, 3);
  write.Jump(up);

  // Native code has called into V8 here, and need not have kept the chain of frames.
  write.Place(entry);
  write.Read(next, fp, layout.frame_older_exit, kEnd);
  write.Place(up);
  write.IfBelow(next, fp + 1, kEnd);
  write.Set(fp, next);
  write.Jump(frame);
  return write.Finish();
}

Tick::Tick(std::span<const uint64_t> findings) {
  if (findings.size() < 4) return;
  thread_pointer_ = findings[1];
  isolate_ = findings[2];
  state_ = static_cast<uint16_t>(findings[3]);
  words_ = findings.subspan(4);
}

// The values are those of v8::StateTag: GC, and then PARSER, BYTECODE_COMPILER and COMPILER.
Tick::State Tick::StateOf(uint16_t value) {
  if (value < 1 || value > 4) return State::kOther;
  return value == 1 ? State::kCollecting : State::kCompiling;
}

Sighting Tick::Find(uint64_t closure) {
  const size_t count = words_.size() / 3;
  for (size_t left = count; left > 0; --left, last_ = (last_ + 3) % (3 * count)) {
    if (words_[last_] == closure) return {closure, words_[last_ + 1], words_[last_ + 2]};
  }
  return {closure};
}

}  // namespace isoprof::v8
