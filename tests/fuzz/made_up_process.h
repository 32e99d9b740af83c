// A process that is all in the input, for a reader whose VM is small enough to make up. Unlike a
// snapshot, it is quick to read, and a saved input gives the same run again.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "bpf/recipe_steps.h"
#include "compat/clock.h"
#include "runtimes/target_memory.h"
#include "tests/fuzz/target.h"
#include "tests/support/reader_host.h"

namespace isoprof::fuzz {

constexpr uint64_t kMemoryStart = 0x1'0000;
constexpr uint64_t kCodeStart = 0x40'0000, kCodeSize = 0x1'0000;

// Lays out the memory of a seed.
struct SeedMemory {
  uint64_t next() const { return kMemoryStart + bytes.size(); }
  // Returns the address of the object.
  uint64_t Add(const std::string& object) {
    const uint64_t address = next();
    bytes.append(object).resize((bytes.size() + 7) / 8 * 8);
    return address;
  }
  template <typename... Words>
  uint64_t AddWords(Words... words) {
    return Add(BytesOf(static_cast<uint64_t>(words)...));
  }

  std::string bytes;
};

// An x86-64 thread at a tick.
struct MadeUpThread {
  uint64_t pc, sp, fp, rax, thread_pointer, slot;
  uint16_t stack_size, flags;
  uint32_t unused;
};

inline Errands& SharedErrands() {
  static Errands errands({[] {}, kSecond, 1});
  return errands;
}

class MadeUpProcess final : private CodeMap {
 public:
  explicit MadeUpProcess(std::string_view memory)
      : memory_(std::make_shared<Memory>(memory)),
        host_(SharedErrands(), 1, std::make_shared<test::OnlyMemory>(memory_)) {}

  test::ReaderHost& host() { return host_; }

  struct Reading {
    std::vector<UnwoundFrame> natives;
    std::vector<ScriptFrame> scripts;
    Sample sample;
  };

  // Does what the sampler and then the recorder do. Without `rules`, all code has frame pointers.
  Reading Tick(VmReader& reader, const MadeUpThread& thread, RuleSource* rules = nullptr) {
    reader_ = &reader;
    source_ = rules;
    const std::string stack = ReadPart(*memory_, thread.sp, thread.stack_size);
    Capture capture{{.time_ns = static_cast<uint64_t>(MonotonicNow()),
                     .flags = thread.flags,
                     .arch = static_cast<uint8_t>(Arch::kX86_64),
                     .registers = {thread.rax, 0, 0, 0, 0, 0, thread.fp, thread.sp},
                     .pc = thread.pc,
                     .stack_address = thread.sp,
                     .stack_size = static_cast<uint32_t>(stack.size())},
                    stack};
    capture.findings = Follow(thread, capture.header);
    reader.Foresee(capture, *this);
    while (reader.Awaits(capture, *this)) SharedErrands().WaitUntilIdle(kSecond);

    Reading reading{std::vector<UnwoundFrame>(32)};
    const Unwound unwound = Unwind(capture, *this, reading.natives);
    reading.natives.resize(unwound.frames.size());
    const UnwoundCapture whole{capture, reading.natives, *this, unwound.end == UnwindEnd::kRoot};
    reader.Describe(whole, reading.sample, reading.scripts);
    std::vector<LocationId> locations;
    for (size_t i = 0; i < reading.natives.size(); ++i) reader.Replace(whole, i, locations);
    return reading;
  }

 private:
  class Memory final : public ByteSource {
   public:
    // A recipe reads more than it needs, as far as the page goes.
    explicit Memory(std::string_view bytes)
        : bytes_(std::string(bytes).append(-bytes.size() % 4096, '\0')) {}
    Result<size_t> ReadAt(uint64_t address, std::span<char> into) const override {
      return bytes_.ReadAt(address - kMemoryStart, into);
    }

   private:
    MemoryBytes bytes_;
  };

  std::span<const uint64_t> Follow(const MadeUpThread& thread, const isoprof_capture& header) {
    run_->slot = thread.slot;
    isoprof_recipe_begin(run_.get(), host_.recipe.id, 1, thread.thread_pointer,
                         thread.sp + header.stack_size);
    isoprof_recipe_follow(*run_, host_.recipe, header, [&](void* to, uint64_t from, size_t size) {
      return *memory_->ReadAt(from, {static_cast<char*>(to), size}) == size;
    });
    return {run_->words + ISOPROF_FINDINGS_AT, run_->count};
  }

  CodeSite Resolve(uint64_t address) override {
    if (address - kCodeStart >= kCodeSize) return {};
    const auto& rule = rules_.emplace_back(source_ ? source_->FindRule(address) : std::nullopt);
    return CodeSite::Of(rule ? &*rule : nullptr, Arch::kX86_64);
  }
  std::optional<PointerStep> StepOut(const Capture& capture, bool is_leaf, Cursor& at) override {
    return reader_->StepOut(capture, *this, is_leaf, at);
  }

  const std::shared_ptr<const Memory> memory_;
  test::ReaderHost host_;
  const std::unique_ptr<isoprof_recipe_run> run_ = std::make_unique<isoprof_recipe_run>();
  std::deque<std::optional<FrameRule>> rules_;
  // During a tick.
  VmReader* reader_ = nullptr;
  RuleSource* source_ = nullptr;
};

}  // namespace isoprof::fuzz
