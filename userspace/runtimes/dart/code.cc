#include "runtimes/dart/code.h"

#include "runtimes/dart/positions.h"
#include "runtimes/dart/stubs.h"
#include "runtimes/prologue.h"

namespace isoprof::dart {
namespace {

enum : uint64_t {
  kCodeEntry = 8,
  kCodePool = 40,
  kCodeInstructions = 48,
  kCodeOwner = 56,
  kCodeInlined = 96,
  kCodeMap = 104,
  kInstructionsSize = 8,
  kInstructionsStart = 16,
  kFunctionCode = 64,
  kFunctionFirstCode = 80,
  kArrayLength = 16,
  kArrayStart = 24,
  kLength = 8,  // of a map or a pool, whose entries follow
};

std::string MapOf(const Heap& heap, uint64_t code) {
  constexpr uint64_t kLargestMap = 4 << 20;
  const uint64_t map = heap.Field(code, kCodeMap);
  return heap.memory().Bytes(map + 15, std::min(heap.Field(map, kLength), kLargestMap));
}

// The top bit is a flag in some versions, and the lowest one or two in others.
uint64_t SizeOf(const Heap& heap, uint64_t instructions, unsigned shift) {
  return (heap.Field<uint32_t>(instructions, kInstructionsSize) & INT32_MAX) >> shift;
}

}  // namespace

// One function's code must agree with all that is assumed of it. Its map covers nearly all of its
// instructions, which shows how their size is kept.
void Code::CheckLayout(const Heap& heap, const Question& question) {
  const uint64_t code = question.frame_code;
  const uint64_t instructions = heap.Field(code, kCodeInstructions);
  const uint64_t start = instructions - 1 + kInstructionsStart;
  const SurveyedCall call = functions_.CallOf(heap, heap.Field(code, kCodeOwner), -1);
  if (!call.function || call.function->function_line == 0) return;
  const uint64_t covered = PositionsAt(MapOf(heap, code), UINT64_MAX - 1).end;
  if (question.address - start >= covered || heap.Field(code, kCodeEntry) - start >= covered)
    return;
  for (const unsigned shift : {0, 1, 2}) {
    if (SizeOf(heap, instructions, shift) - covered > covered / 4) continue;
    size_shift_ = shift;
    code_class_ = heap.ClassOf(code);
  }
}

void Code::Prepare(TargetMemory& memory, const Question& question) {
  constexpr int kMostSearches = 3;
  const Heap heap(memory, format_);
  if (!size_shift_) CheckLayout(heap, question);
  if (!size_shift_ || !question.is_entry || !stubs_.empty() || stub_searches_ == kMostSearches)
    return;
  const Range entry = RangeOf(heap, question.frame_code);
  if (question.address - entry.start >= entry.size ||
      heap.ClassOf(heap.Field(entry.code, kCodeOwner)) == Heap::kFunction)
    return;
  ++stub_searches_;
  stubs_ = FindStubs(heap, *file_, bias_, entry.code);
  for (const auto& [code, name] : stubs_) seen_[RangeOf(heap, code).start] = code;
}

Code::Range Code::RangeOf(const Heap& heap, uint64_t code) const {
  if (!size_shift_ || heap.ClassOf(code) != code_class_) return {};
  const uint64_t instructions = heap.Field(code, kCodeInstructions);
  return {instructions - 1 + kInstructionsStart, SizeOf(heap, instructions, *size_shift_), code};
}

// A Code that has been freed may look as it did, but its function no longer has it.
std::optional<Code::Range> Code::Recall(const Heap& heap, uint64_t address) const {
  const auto after = seen_.upper_bound(address);
  if (after == seen_.begin()) return std::nullopt;
  const Range range = RangeOf(heap, std::prev(after)->second);
  if (address - range.start >= range.size) return std::nullopt;
  const uint64_t owner = heap.Field(range.code, kCodeOwner);
  const bool is_live = heap.ClassOf(owner) != Heap::kFunction ||
                       heap.Field(owner, kFunctionCode) == range.code ||
                       heap.Field(owner, kFunctionFirstCode) == range.code;
  return is_live ? std::optional(range) : std::nullopt;
}

// Code without a frame was reached through a register: that of its Code, or of a function or a type
// that has it. Or else its caller has it among its constants.
std::optional<Code::Range> Code::Find(const Heap& heap, const Question& question) {
  constexpr uint64_t kFields = 12, kMostConstants = 4096;
  Range range;
  const auto holds = [&](uint64_t code) {
    range = RangeOf(heap, code);
    return question.address - range.start < range.size;
  };
  const auto any_holds = [&](uint64_t address, uint64_t count) {
    return std::ranges::any_of(heap.memory().Words(address, count), holds);
  };
  if (holds(question.frame_code)) return range;
  if (const std::optional<Range> seen = Recall(heap, question.address)) return seen;
  if (question.registers.empty()) return std::nullopt;
  for (const uint64_t word : question.registers) {
    if (Heap::IsObject(word) && (holds(word) || any_holds(word + 7, kFields))) return range;
  }
  const uint64_t pool = heap.Field(question.frame_code, kCodePool);
  if (any_holds(pool + 15, std::min(heap.Field(pool, kLength), kMostConstants))) return range;
  return std::nullopt;
}

// A stub belongs to the class that it allocates, to the type that it tests, or to nothing.
std::string Code::NameOfStub(const Heap& heap, uint64_t code) const {
  if (const auto found = stubs_.find(code); found != stubs_.end()) return found->second;
  const uint64_t owner = heap.Field(code, kCodeOwner);
  if (const std::string klass = NameOfClass(heap, owner); !klass.empty())
    return "Allocate " + klass;
  for (uint64_t field = 16; field <= 24; field += 8) {
    if (heap.Field(owner, field) == code) return "Type Test";
  }
  return "of the isolate group";
}

std::vector<SurveyedCall> Code::CallsAt(const Heap& heap, const Range& range, uint64_t address) {
  const uint64_t owner = heap.Field(range.code, kCodeOwner);
  if (heap.ClassOf(owner) != Heap::kFunction)
    return {{functions_.Stub(NameOfStub(heap, range.code))}};
  const uint64_t offset = address - range.start;
  const Positions at =
      offset < range.size ? PositionsAt(MapOf(heap, range.code), offset) : Positions();
  if (at.calls.empty() || at.end <= offset) return {functions_.CallOf(heap, owner, -1)};
  const uint64_t inlined = heap.Field(range.code, kCodeInlined);
  std::vector<SurveyedCall> calls;
  for (size_t i = at.calls.size(); i-- > 0;) {
    const uint64_t number = at.calls[i].function;
    const uint64_t function = i == 0 ? owner
                              : number < heap.Field(inlined, kArrayLength) / 2
                                  ? heap.Field(inlined, kArrayStart + 8 * number)
                                  : 0;
    calls.push_back(functions_.CallOf(heap, function, at.calls[i].offset));
  }
  return calls;
}

std::shared_ptr<const CodeAt> Code::Answer(TargetMemory& memory, const Question& question,
                                           const std::shared_ptr<const Site>& known) {
  constexpr size_t kMostSeen = 200'000;
  constexpr uint64_t kLongestEntry = 2048;
  const Heap heap(memory, format_);
  std::optional<Range> range = size_shift_ ? Find(heap, question) : std::nullopt;
  if (!range) return nullptr;
  if (seen_.size() >= kMostSeen)
    std::erase_if(seen_, [&](const auto& seen) { return !stubs_.contains(seen.second); });
  seen_[range->start] = range->code;
  // A frame that is to be deoptimized has been made to return to this stub.
  const auto stub = stubs_.find(range->code);
  if (question.registers.empty() && stub != stubs_.end() &&
      stub->second.starts_with("DeoptimizeLazy") && RangeOf(heap, question.frame_code).size != 0)
    range = RangeOf(heap, question.frame_code);

  CodeAt site;
  const uint64_t owner = heap.Field(range->code, kCodeOwner);
  const bool is_function = heap.ClassOf(owner) == Heap::kFunction;
  const std::string name =
      is_function ? NameOfFunction(heap, owner) : NameOfStub(heap, range->code);
  if (name.empty()) return nullptr;
  site.identity = MixWords({range->start, range->size, HashOf(name)});
  if (known && known->identity == site.identity) return known;
  site.start = range->start;
  site.end = range->start + range->size;
  site.calls = CallsAt(heap, *range, question.address);
  site.owns_frame = range->code == question.frame_code;
  const uint64_t offset = question.address - range->start;
  site.is_before_frame =
      offset < kLongestEntry && !HasPrologue(memory.Bytes(range->start, offset), Arch::kX86_64);
  return std::make_shared<const CodeAt>(std::move(site));
}

}  // namespace isoprof::dart
