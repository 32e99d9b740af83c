#include "runtimes/dart/layout.h"

#include <algorithm>

namespace isoprof::dart {
namespace {

using Words = std::vector<uint64_t>;
enum : uint64_t { kTagLabel = 8, kTagId = 16 };

int OffsetOf(size_t index) { return static_cast<int>(8 * index); }

// Two random numbers follow the name: the port, and another port or a capability. One alone may be
// a time, and the first bytes of a pointer may pass for a text.
bool FindName(TargetMemory& memory, const Words& isolate, Layout& layout) {
  const auto is_address = [&](uint64_t word) { return !memory.Bytes(word, 1).empty(); };
  const auto is_random = [&](uint64_t word) {
    return word >> 32 != 0 && word >> 53 == 0 && !is_address(word);
  };
  for (size_t i = 0; i + 2 < isolate.size(); ++i) {
    if (isolate[i] % 8 != 0 || !IsPort(isolate[i + 1]) || !is_random(isolate[i + 1]) ||
        !is_random(isolate[i + 2]) || is_address(memory.Load(isolate[i])))
      continue;
    const std::string name = memory.Text(isolate[i], 4096);
    if (name.empty() || Printable(name) != name) continue;
    layout.name = OffsetOf(i);
    return true;
  }
  return false;
}

// The label of the default tag shows how a string's header is laid out. Before Dart 3 the class's
// id began at bit 16, and since then at bit 12. That of a string is about 90.
std::optional<HeapFormat> FindHeapFormat(TargetMemory& memory, std::span<const uint64_t> near) {
  const Heap raw(memory, {});
  for (const uint64_t tag : near) {
    if (raw.Field(tag, kTagId) != kDefaultUserTag) continue;
    const auto header = raw.Field<uint32_t>(raw.Field(tag, kTagLabel), 0);
    const unsigned shift = header >> 16 >= 32 ? 16 : 12;
    const HeapFormat format{shift, header >> shift};
    if (LabelOfUserTag({memory, format}, tag, kDefaultUserTag) == "Default") return format;
  }
  return std::nullopt;
}

bool FindUserTag(TargetMemory& memory, const Words& owner, Layout& layout) {
  constexpr uint64_t kMostTags = 256;
  constexpr size_t kNear = 3;
  for (size_t i = 0; i + kNear < owner.size(); ++i) {
    if (owner[i] - kDefaultUserTag >= kMostTags) continue;
    const auto format = FindHeapFormat(memory, std::span(owner).subspan(i + 1, kNear));
    if (!format || Heap(memory, *format).Field(owner[i + 1], kTagId) != owner[i]) continue;
    layout.user_tag = OffsetOf(i);
    layout.heap = *format;
    return true;
  }
  return false;
}

// Between the isolate and the tag lie only addresses and two flags. Under a call to the runtime the
// tag is an address too.
int FindVmTag(const Words& thread, size_t isolate) {
  constexpr uint64_t kFirstBusyTag = 3, kLastTag = 15;
  for (size_t i = isolate + 1; i < std::min(isolate + 14, thread.size()); ++i) {
    if (thread[i] >= kFirstBusyTag && thread[i] <= kLastTag) return OffsetOf(i);
  }
  return 0;
}

// A Thread starts with that of the system, which points back.
bool MayBeThread(TargetMemory& memory, uint64_t address) {
  const Words system = memory.Words(memory.Load(address + 16), 32);
  return address % 8 == 0 && std::ranges::count(system, address) != 0;
}

}  // namespace

std::optional<Layout> FindLayout(TargetMemory& memory, ThreadCopy thread) {
  constexpr uint64_t kStartWords = 8, kIsolateWords = 96;
  // The first words point to scopes on the stack, which point back too.
  constexpr size_t kNearestIsolate = 8, kFurthestIsolate = 3072 / 8;
  memory.Allow(64 << 20);
  if (thread.words.empty()) thread.words = memory.Words(thread.address, kThreadBytes / 8);
  for (size_t i = kNearestIsolate; i < std::min(thread.words.size(), kFurthestIsolate); ++i) {
    if (thread.words[i] % 8 != 0) continue;
    const Words start = memory.Words(thread.words[i], kStartWords);
    // An isolate has its Thread twice: as its own, and as the one that runs it now.
    const auto back = std::search_n(start.begin(), start.end(), 2, thread.address);
    if (back == start.end()) continue;
    const Words isolate = memory.Words(thread.words[i], kIsolateWords);
    const auto again = std::find(&thread.words[i] + 1, &thread.words.back(), thread.words[i]);
    Layout layout{thread.slot, OffsetOf(i),
                  again == &thread.words.back() ? 0 : OffsetOf(again - thread.words.data()),
                  FindVmTag(thread.words, i), OffsetOf(back - start.begin())};
    if (!FindName(memory, isolate, layout)) continue;
    layout.has_user_tag_in_thread = !FindUserTag(memory, isolate, layout);
    if (!layout.has_user_tag_in_thread || FindUserTag(memory, thread.words, layout)) return layout;
  }
  return std::nullopt;
}

std::optional<Layout> FindLayout(TargetMemory& memory, const Words& thread_pointers) {
  std::optional<Layout> best;
  for (const uint64_t pointer : thread_pointers) {
    for (int slot = -kThreadLocalBytes; slot < 0; slot += 8) {
      memory.Allow(1 << 20);
      const uint64_t address = memory.Load(pointer + slot);
      if (!MayBeThread(memory, address)) continue;
      const auto layout = FindLayout(memory, ThreadCopy{slot, address});
      if (layout && layout->vm_tag != 0) return layout;
      if (layout) best = layout;
      break;
    }
  }
  return best;
}

std::string LabelOfUserTag(const Heap& heap, uint64_t object, uint64_t id) {
  return heap.Field(object, kTagId) == id ? heap.Text(heap.Field(object, kTagLabel)) : "";
}

}  // namespace isoprof::dart
