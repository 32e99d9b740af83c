#include "runtimes/v8/isolate.h"

#include <algorithm>

#include "base/text.h"
#include "runtimes/v8/heap.h"
#include "symbols/binary_bytes.h"

namespace isoprof::v8 {
namespace {

bool IsIsolate(TargetMemory& memory, const Layout& layout, uint64_t address) {
  return address % 8 == 0 && TargetMemory::IsPlausible(address) &&
         memory.Load(address + 8) == address &&
         memory.Load(address + layout.own_address) == address;
}

// Thread-local variables lie below the thread pointer on x86-64, and above it on arm64.
std::optional<int64_t> FindIsolateSlot(TargetMemory& memory, const Layout& layout,
                                       uint64_t thread_pointer) {
  constexpr int64_t kPiece = 64;
  constexpr int64_t kFurthest = 8192;
  for (int64_t distance = 0; distance < kFurthest; distance += kPiece) {
    const int64_t start = layout.arch == Arch::kX86_64 ? -distance - kPiece : distance;
    const std::vector<uint64_t> words = memory.Words(thread_pointer + start, kPiece / 8);
    if (words.empty()) break;
    for (size_t i = 0; i < words.size(); ++i) {
      if (IsIsolate(memory, layout, words[i])) return start + 8 * static_cast<int64_t>(i);
    }
  }
  return std::nullopt;
}

// For a thread whose stack ends just below its thread pointer.
bool RunsScript(TargetMemory& memory, const Layout& layout, uint64_t isolate,
                uint64_t thread_pointer) {
  constexpr uint64_t kOutermostBytes = 256 << 10;
  return thread_pointer - memory.Load(isolate + layout.entry_sp) < kOutermostBytes;
}

// An isolate has the builtins' addresses, and right after those a pointer to each one's object. No
// other run of pointers in it is as long.
std::shared_ptr<const BuiltinTable> FindBuiltins(TargetMemory& memory, uint64_t isolate,
                                                 size_t count) {
  constexpr uint64_t kLargestBlock = 16 << 20;
  const std::vector<uint64_t> words = memory.Words(isolate, kIsolateBytes / 8);
  size_t run = 0;
  for (size_t at = count; at < words.size(); ++at) {
    run = IsPointer(words[at]) ? run + 1 : 0;
    if (run < count) continue;
    const auto objects = words.begin() + static_cast<ptrdiff_t>(at + 1 - count);
    const std::vector<uint64_t> entries(objects - static_cast<ptrdiff_t>(count), objects);
    const auto [least, most] = std::minmax_element(entries.begin(), entries.end());
    const uint64_t in_file = memory.Load(Heap::AddressOf(*objects) + kCodeStart);
    const std::string start = memory.Bytes(entries[0], 64);
    if (*most - *least >= kLargestBlock || start.empty() || start != memory.Bytes(in_file, 64))
      break;
    return std::make_shared<BuiltinTable>(entries, in_file - entries[0]);
  }
  return nullptr;
}

// A worker's outermost frames hold the std::string "[worker ID] NAME" for as long as it lives.
std::string FindWorkerName(TargetMemory& memory, std::string_view stack) {
  constexpr std::string_view kStart = "[worker ";
  constexpr size_t kOutermostBytes = 16 << 10;
  constexpr uint64_t kLongestName = 1024;
  stack.remove_prefix(stack.size() > kOutermostBytes ? (stack.size() - kOutermostBytes) & ~7U : 0);
  for (size_t at = stack.size() & ~size_t{7}; at >= 16; at -= 8) {
    const auto data = LoadAt<uint64_t>(stack, at - 16);
    const auto size = LoadAt<uint64_t>(stack, at - 8);
    if (size <= kStart.size() || size > kLongestName || !TargetMemory::IsPlausible(data)) continue;
    // A short string lies within its object, and so in the copy.
    const std::string text = BytesAt(stack, at, size).starts_with(kStart) && size < 16
                                 ? std::string(BytesAt(stack, at, size))
                                 : memory.Bytes(data, size);
    if (std::string name = NameOfWorker(text); !name.empty()) return name;
  }
  return {};
}

ThreadFacts ReadAsItIs(TargetMemory& memory, const Build& build, const SampledThread& thread) {
  ThreadFacts facts{.worker_name = FindWorkerName(memory, thread.stack)};
  if (!thread.is_main || IsIsolate(memory, *build.layout, thread.isolate))
    facts.isolate = thread.isolate;
  if (facts.isolate == 0) {
    const std::optional<int64_t> slot =
        FindIsolateSlot(memory, *build.layout, thread.thread_pointer);
    if (!slot) return facts;
    const uint64_t found = memory.Load(thread.thread_pointer + *slot);
    // The search may have run on into the stack, which lies next to the variables of any thread but
    // the main one. A helper has the isolate of its task there, and a starting worker its own. Once
    // a thread runs JavaScript, its variable is set, and a search finds that first.
    if (thread.is_main) {
      facts.isolate_slot = slot;
    } else if (RunsScript(memory, *build.layout, found, thread.thread_pointer)) {
      facts.isolate_slot = FindIsolateSlot(memory, *build.layout, thread.thread_pointer);
    }
    if (!facts.isolate_slot && facts.worker_name.empty()) return facts;
    facts.isolate = found;
  }
  if (IsIsolate(memory, *build.layout, facts.isolate))
    facts.builtins = FindBuiltins(memory, facts.isolate, build.builtins.size());
  return facts;
}

}  // namespace

std::string NameOfWorker(std::string_view title) {
  const size_t bracket = title.find(']');
  if (!title.starts_with("[worker ") || bracket == std::string_view::npos) return {};
  const std::string_view own = Trim(title.substr(bracket + 1));
  // From Node 24 on, that is the name of a worker that was given none.
  return std::string(own.empty() || own == "WorkerThread" ? title.substr(1, bracket - 1) : own);
}

BuiltinTable::BuiltinTable(const std::vector<uint64_t>& entries, uint64_t distance)
    : distance_(distance) {
  for (uint32_t i = 0; i < entries.size(); ++i) by_address_.emplace_back(entries[i], i);
  std::sort(by_address_.begin(), by_address_.end());
}

std::optional<uint32_t> BuiltinTable::At(uint64_t address) const {
  // Nothing gives the size of the last one, which is one that seldom runs.
  constexpr uint64_t kLastSize = 32;
  const uint64_t start = by_address_.front().first;
  for (const uint64_t in_copy : {address, address - distance_}) {
    if (in_copy < start || in_copy - start >= by_address_.back().first - start + kLastSize)
      continue;
    const auto is_before = [&](const auto& entry) { return entry.first <= in_copy; };
    return (std::partition_point(by_address_.begin(), by_address_.end(), is_before) - 1)->second;
  }
  return std::nullopt;
}

ThreadFacts ReadThread(TargetMemory& memory, const Build& build, const SampledThread& thread) {
  memory.Allow(32 << 20);
  ThreadFacts facts = ReadAsItIs(memory, build, thread);
  if (thread.local_tid == 0) return facts;
  // A thread that lives now has lived throughout that.
  memory.Allow(1 << 20);
  facts.life = LifeSign::Find(memory, build.layout->arch, thread.thread_pointer, thread.local_tid);
  if (!facts.life.is_gone()) return facts;
  memory.Allow(0);
  std::string name = FindWorkerName(memory, thread.stack);
  return {.isolate = name.empty() ? 0 : thread.isolate,
          .worker_name = std::move(name),
          .life = facts.life};
}

}  // namespace isoprof::v8
