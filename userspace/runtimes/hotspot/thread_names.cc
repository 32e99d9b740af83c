#include "runtimes/hotspot/thread_names.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "runtimes/hotspot/methods.h"
#include "runtimes/hotspot/numbers.h"
#include "symbols/binary_bytes.h"

namespace isoprof::hotspot {
namespace {

// The oldest first.
std::vector<uint64_t> ListThreads(TargetMemory& memory, const Layout& layout) {
  constexpr uint32_t kMostThreads = 50'000;
  uint64_t list = memory.Load(layout.thread.list);
  if (layout.thread.next == 0) {
    return memory.Words(memory.Load(list + layout.thread.array),
                        std::min(memory.Load<uint32_t>(list + layout.thread.count), kMostThreads));
  }
  std::vector<uint64_t> threads;
  for (; list != 0 && threads.size() < kMostThreads; list = memory.Load(list + layout.thread.next))
    threads.push_back(list);
  std::ranges::reverse(threads);
  return threads;
}

}  // namespace

std::string ThreadNames::Read(TargetMemory& memory, uint32_t local_tid) {
  const uint64_t thread = FindThread(memory, local_tid);
  if (thread == 0) return {};
  if (name_ == 0 || value_ == 0 || coder_ == 0) {
    name_ = OffsetOf(memory, layout_->object.thread_class, "name");
    value_ = OffsetOf(memory, layout_->object.string_class, "value");
    coder_ = OffsetOf(memory, layout_->object.string_class, "coder");
    if (name_ == 0 || value_ == 0 || coder_ == 0) return {};
  }
  const uint64_t field = thread + layout_->thread.object;
  const uint64_t object =
      Reference(memory, layout_->version >= 17 ? memory.Load(field) : field, false);
  if (!IsThread(memory, object)) return {};
  return TextOf(memory, Reference(memory, object + name_, layout_->object.is_narrow));
}

// A new thread may have the address of one that has gone, but it stands at the end of the list.
uint64_t ThreadNames::FindThread(TargetMemory& memory, uint32_t local_tid) {
  constexpr size_t kNewest = 64;
  const std::vector<uint64_t> threads = ListThreads(memory, *layout_);
  if (tids_.size() > 2 * threads.size() + kNewest) tids_.clear();
  for (size_t i = threads.size(); i-- > 0;) {
    uint32_t& tid = tids_[threads[i]];
    if (tid != 0 && tid != local_tid && i + kNewest < threads.size()) continue;
    tid = memory.Load<uint32_t>(memory.Load(threads[i] + layout_->thread.system) +
                                layout_->thread.id);
    if (tid == local_tid) return threads[i];
  }
  return 0;
}

uint32_t ThreadNames::OffsetOf(TargetMemory& memory, uint64_t class_variable,
                               std::string_view field) const {
  constexpr uint32_t kLargestTable = 8192;
  const uint64_t klass = memory.Load(class_variable);
  const uint64_t pool = memory.Load(klass + layout_->klass.pool);
  const uint64_t table = memory.Load(klass + layout_->klass.fields);
  const uint32_t length = std::min(memory.Load<uint32_t>(table), kLargestTable);
  const auto is_it = [&](uint32_t name) {
    return TextInPool(memory, *layout_, pool, name) == field;
  };
  if (layout_->version < 21) {
    // Six halves of a word: flags, name, type and value, and then the offset above two more flags.
    const std::string fields = memory.Bytes(table + 4, uint64_t{2} * length);
    for (size_t at = 0; at + 12 <= fields.size(); at += 12) {
      if (is_it(LoadAt<uint16_t>(fields, at + 2))) return LoadAt<uint32_t>(fields, at + 8) >> 2;
    }
    return 0;
  }
  // Two counts come first. A field has a name, a type, an offset and two sets of flags, and then a
  // number for each of three flags of the second.
  constexpr uint32_t kFlagsWithNumbers = 0b10101;
  Numbers fields(*layout_, memory.Bytes(table + 4, length));
  const uint32_t count = fields.Unsigned();
  fields.Unsigned();
  for (uint32_t i = 0; i < count && fields.ok(); ++i) {
    std::array<uint32_t, 5> numbers{};
    for (uint32_t& number : numbers) number = fields.Unsigned();
    if (is_it(numbers[0])) return numbers[2];
    for (int more = std::popcount(numbers[4] & kFlagsWithNumbers); more > 0; --more)
      fields.Unsigned();
  }
  return 0;
}

uint64_t ThreadNames::Reference(TargetMemory& memory, uint64_t address, bool is_narrow) const {
  if (is_narrow) {
    const uint64_t narrow = memory.Load<uint32_t>(address);
    return memory.Load(layout_->object.base) +
           (narrow << memory.Load<uint32_t>(layout_->object.shift) % 16);
  }
  // The generational ZGC sets one of the bits 12 to 15, and the address starts just above that.
  const uint64_t word = memory.Load(address);
  if (!layout_->object.has_shifted_colors) return word;
  return word >> (std::countr_zero((word & 0xf000) | 0x8000) + 1);
}

uint64_t ThreadNames::ClassOf(TargetMemory& memory, uint64_t object) const {
  constexpr int kCompactClassShift = 42;
  if (!layout_->object.has_narrow_classes) return memory.Load(object + 8);
  const uint64_t narrow = layout_->object.has_compact_headers
                              ? memory.Load(object) >> kCompactClassShift
                              : memory.Load<uint32_t>(object + 8);
  return memory.Load(layout_->object.class_base) +
         (narrow << memory.Load<uint32_t>(layout_->object.class_shift) % 16);
}

bool ThreadNames::IsThread(TargetMemory& memory, uint64_t object) const {
  constexpr int kDeepestSubclass = 32;
  const uint64_t thread = memory.Load(layout_->object.thread_class);
  uint64_t klass = ClassOf(memory, object);
  for (int depth = 0; depth < kDeepestSubclass && klass != thread && klass != 0; ++depth)
    klass = memory.Load(klass + layout_->klass.super);
  return klass == thread;
}

// The collector may move any of these objects meanwhile, so it checks what it finds.
std::string ThreadNames::TextOf(TargetMemory& memory, uint64_t string) const {
  constexpr uint32_t kLongestName = 1024;
  if (ClassOf(memory, string) != memory.Load(layout_->object.string_class)) return {};
  const uint64_t array = Reference(memory, string + value_, layout_->object.is_narrow);
  if (TextOfSymbol(memory, *layout_, memory.Load(ClassOf(memory, array) + layout_->klass.name)) !=
      "[B")
    return {};
  const uint64_t length_at = layout_->object.has_compact_headers  ? 8
                             : layout_->object.has_narrow_classes ? 12
                                                                  : 16;
  const uint64_t start = length_at == 16 && layout_->version < 23 ? 24 : length_at + 4;
  const std::string bytes =
      memory.Bytes(array + start, std::min(memory.Load<uint32_t>(array + length_at), kLongestName));
  return Utf8OfUnits(bytes, memory.Load<uint8_t>(string + coder_) == 1);
}

}  // namespace isoprof::hotspot
