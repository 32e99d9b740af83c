#include "runtimes/v8/code.h"

#include "runtimes/v8/positions.h"
#include "symbols/binary_bytes.h"

namespace isoprof::v8 {
namespace {

constexpr uint32_t kKindBits = 15;

Code::Kind KindOf(Heap& heap, uint64_t code) {
  const auto kind =
      static_cast<int>(heap.Field<uint32_t>(code, heap.layout().code_flags) & kKindBits);
  if (kind < heap.layout().baseline_kind) return Code::Kind::kOther;
  return kind == heap.layout().baseline_kind ? Code::Kind::kBaseline : Code::Kind::kOptimized;
}

// Code ends with a row of exits into the deoptimizer, which have no positions. When V8 gives the
// code up, it makes each of its frames return to the exit that belongs to its call. This returns
// the offset of that call, or -1 if it is not kept, as in the middle tier. Other offsets stay.
int64_t OffsetBeforeExits(Heap& heap, const Code& code, uint64_t data, int64_t offset) {
  constexpr int64_t kExitSize = 4;
  constexpr int64_t kFieldsOfExit = 3;  // the last is where its call returned
  const auto field = [&](int64_t after_inlinings) -> int64_t {
    return SmallInteger(heap.Element(data, heap.layout().deopt_inlinings + after_inlinings));
  };
  const int64_t first_exit = field(1);
  if (first_exit <= 0 || offset + 1 < first_exit) return offset;
  const int64_t exits = field(2) + field(3);
  const int64_t size = heap.Field<uint32_t>(code.object, heap.layout().code_size);
  const int64_t exit = (offset + 1 - first_exit) / kExitSize;
  // A build that guards its control flow has larger exits.
  if ((size - first_exit) / kExitSize != exits || exit >= exits) return -1;
  const int64_t returned = field(3 + kFieldsOfExit * (exit + 1));
  return returned > 0 && returned < first_exit ? returned - 1 : -1;
}

}  // namespace

// The instructions follow a small header, whose second word is the Code that points back to them.
// Nothing else leads to code that was entered in a loop, or that has been replaced.
std::optional<Code> FindCode(Heap& heap, uint64_t address) {
  constexpr uint64_t kPage = 4096;
  constexpr uint64_t kLargestCode = 1 << 20;
  const auto could_be_object = [](uint64_t word) {
    return word % 8 == 1 && word >> 32 != 0 && word >> 48 == 0;
  };
  const Layout& layout = heap.layout();
  for (uint64_t page = address & -kPage; address - page < kLargestCode; page -= kPage) {
    const std::vector<uint64_t> words = heap.memory().Words(page, kPage / 8);
    if (words.empty()) break;
    for (size_t i = words.size(); i > 0; i -= 2) {
      const uint64_t header = page + 8 * (i - 2);
      const uint64_t code = words[i - 1];
      const uint64_t start = header + layout.instructions_start;
      if (start > address || !could_be_object(words[i - 2]) || !could_be_object(code) ||
          heap.Field(code, kCodeStart) != start || heap.Field(code, kCodeStream) != header + 1 ||
          heap.TypeOf(code) != layout.code_type)
        continue;
      if (address - start >= heap.Field<uint32_t>(code, layout.code_size)) return std::nullopt;
      return Code{KindOf(heap, code), code, start};
    }
  }
  return std::nullopt;
}

std::vector<InlinedCall> FindInlinedCalls(Heap& heap, const Code& code, uint64_t address) {
  constexpr size_t kDeepest = 128;
  constexpr size_t kInliningSize = 16;  // the call's position, and the number of a literal
  const Layout& layout = heap.layout();
  const uint64_t data = heap.Field(code.object, layout.code_data);
  uint64_t outer = heap.Element(data, layout.deopt_shared);
  if (heap.TypeOf(outer) == layout.shared_wrapper_type) outer = heap.Field(outer, 8);

  const int64_t offset =
      OffsetBeforeExits(heap, code, data, static_cast<int64_t>(address - code.start));
  if (offset < 0) return {{outer}};
  const std::string table = heap.Bytes(heap.Field(code.object, layout.code_positions));
  if (table.empty())
    return {{outer, -1, !heap.Bytes(heap.Element(data, layout.deopt_inlinings)).empty()}};
  std::optional<Position> position = FindPosition(table, offset, layout.has_two_position_flags);
  if (!position) return {{outer}};

  std::vector<InlinedCall> calls;
  const std::string inlinings =
      position->inlining() < 0 ? "" : heap.Bytes(heap.Element(data, layout.deopt_inlinings));
  while (position->inlining() >= 0) {
    const size_t at = position->inlining() * kInliningSize;
    if (at + kInliningSize > inlinings.size() || calls.size() == kDeepest) return {{outer}};
    const auto literal = LoadAt<int32_t>(inlinings, at + 8);
    calls.push_back(
        {literal < 0 ? outer : heap.Element(heap.Element(data, layout.deopt_literals), literal),
         position->offset()});
    position = Position(LoadAt<uint64_t>(inlinings, at));
  }
  calls.push_back({outer, position->offset()});
  return calls;
}

}  // namespace isoprof::v8
