#include "runtimes/go/tick.h"

#include <algorithm>

#include "runtimes/thread_slot.h"

namespace isoprof::go {
namespace {

class Writer : public RecipeWriter {
 public:
  explicit Writer(const Layout& layout) : at_(layout) {
    const Cell running = NewCell(), system = NewCell();
    WriteThreadSlot(*this, running, "go", [&](Label no) {
      Read(thread_, running, at_.g_thread, no);
      Read(system, thread_, 0, no);
      Read(spare_, system, at_.g_thread, no);
      IfUnequal(spare_, thread_, no);
    });
    Register(sp_, RegistersOf(Arch::kX86_64).sp);
    // Go only guesses the bounds of a stack that the C library has made.
    const Label is_c = NewLabel();
    if (at_.has_c_threads) IfEqual(running, system, is_c);
    LimitStack(running, 0);
    Place(is_c);
    // A thread's first frames lie just above that bound.
    if (!at_.has_c_threads) LimitStack(system, 64);
    Read(goroutine_, thread_, at_.m_goroutine, kEnd);
    IfEqual(goroutine_, 0, kEnd);
    LimitStack(goroutine_, 0);
    KeepGoroutine();
    if (at_.m_is_foreign != 0 && at_.m_calls_of_c != 0) CopyCallersInC(system);
    KeepLabels();
  }

 private:
  // Leaves the bounds in their cells.
  void LimitStack(Cell of, int64_t more) {
    const Label done = NewLabel();
    Read(low_, of, 0, kEnd, 16);
    IfBelow(sp_, low_, done);
    IfNotBelow(sp_, high_ + more, done);
    SetStackTop(high_ + more);
    Place(done);
  }

  void KeepGoroutine() {
    const Cell saved_sp = NewCell(), saved_pc = NewCell(), start = NewCell(), from = NewCell();
    const Label is_elsewhere = NewLabel(), has_start = NewLabel(), done = NewLabel();
    Read(saved_sp, goroutine_, at_.g_saved, kEnd, 16);
    Read(start, goroutine_, at_.g_start, kEnd);
    Keep({start, low_, high_});
    Keep({saved_sp, saved_pc, goroutine_});
    IfBelow(sp_, low_, is_elsewhere);
    IfBelow(sp_, high_, done);
    Place(is_elsewhere);
    // A call of the vDSO saves its sp in the thread.
    Read(from, thread_, at_.m_vdso_sp, done);
    Add(spare_, from, low_ * -1);
    Add(size_, high_, low_ * -1);
    IfBelow(spare_, size_, has_start);
    Set(from, saved_sp);
    Place(has_start);
    IfBelow(from, low_, done);
    // The record of the frame that switched stacks lies just below.
    Add(from, from, -16);
    Add(size_, high_, from * -1);
    Excerpt(from, size_, 56 << 10);
    Place(done);
  }

  void CopyCallersInC(Cell system) {
    const Cell from = NewCell();
    const Label is_called = NewLabel(), done = NewLabel();
    IfBelow(sp_, low_, done);
    IfNotBelow(sp_, high_, done);
    Read(spare_, thread_, at_.m_calls_of_c, done, 4);
    IfUnequal(spare_, 0, is_called);
    Read(spare_, thread_, at_.m_is_foreign, done, 1);
    IfEqual(spare_, 0, done);
    Place(is_called);
    Read(from, system, at_.g_saved, done);
    Read(size_, system, 8, done);
    Add(size_, size_, from * -1);
    Excerpt(from, size_, 24 << 10);
    Place(done);
  }

  // A list has each key before its value. A map of up to 8 has one bucket: hashes, keys, values.
  void KeepLabels() {
    const Cell at = NewCell(), count = NewCell(), text = NewCell(), length = NewCell();
    Read(spare_, goroutine_, at_.g_labels, kEnd);
    IfEqual(spare_, 0, kEnd);
    if (at_.has_label_list) {
      Read(at, spare_, 0, kEnd, 16);
    } else {
      Read(spare_, spare_, 0, kEnd);
      IfEqual(spare_, 0, kEnd);
      Read(count, spare_, 0, kEnd);
      Read(at, spare_, 16, kEnd);
      Add(at, at, 8);
    }
    Keep({count});
    IfNotBelow(count, kMostLabels + 1, kEnd);
    const Label each = Here();
    IfEqual(count, 0, kEnd);
    for (const int offset : {0, at_.has_label_list ? 16 : 8 * 16}) {
      Read(text, at, offset, kEnd, 16);
      Keep({text, length});
      Excerpt(text, length, kLongestLabel);
    }
    Add(at, at, at_.has_label_list ? 32 : 16);
    Add(count, count, -1);
    Jump(each);
  }

  const Layout& at_;
  const Cell thread_ = NewCell(), goroutine_ = NewCell(), sp_ = NewCell();
  const Cell low_ = NewCell(), high_ = NewCell(), size_ = NewCell(), spare_ = NewCell();
};

}  // namespace

isoprof_recipe WriteRecipe(const Layout& layout) { return Writer(layout).Finish(); }

Tick::Tick(std::span<const uint64_t> findings) {
  if (findings.size() < 7) return;
  start = findings[1];
  low = findings[2];
  high = findings[3];
  saved_sp = findings[4];
  saved_pc = findings[5];
  goroutine = findings[6];
  std::span<const uint64_t> rest = findings.subspan(7);
  Excerpt excerpt;
  while (TakeExcerpt(rest, excerpt)) {
  }
  if (rest.empty()) return;
  label_count = rest[0];
  for (rest = rest.subspan(1); rest.size() >= 2 && labels.size() < 2 * kMostLabels;) {
    Text& text = labels.emplace_back(Text{rest[0], std::min(rest[1], kLongestLabel)});
    rest = rest.subspan(2);
    if (TakeExcerpt(rest, excerpt)) text.copy = excerpt.bytes;
  }
}

}  // namespace isoprof::go
