// The frames that a VM describes to the library. An input is its layout, two ticks and its memory.
#include "bpf/region.h"
#include "model/frame_layout_rules.h"
#include "runtimes/region/described_frames.h"
#include "tests/fuzz/made_up_process.h"

namespace isoprof::fuzz {
namespace {

constexpr uint64_t kLoopStart = kCodeStart + 0x100, kLoopEnd = kLoopStart + 0x100;

class DescribedReader final : public VmReader {
 public:
  DescribedReader(VmHost& host, const isoprof_frame_layout& layout) : frames_(host, layout, this) {}

  void Foresee(const Capture& capture, CodeMap&) override { frames_.Foresee(capture); }
  const Errand* Awaits(const Capture& capture, CodeMap&) override {
    return frames_.Awaits(capture);
  }
  void Describe(const UnwoundCapture& unwound, Sample&, std::vector<ScriptFrame>& frames) override {
    frames_.Describe(unwound, frames);
  }

 private:
  described::Frames frames_;
};

// "name:line;" for each frame of the first tick, the root first.
std::string ReadDescribedFrames(std::string_view input) {
  const auto layout = Take<isoprof_frame_layout>(input);
  const auto first = Take<MadeUpThread>(input), second = Take<MadeUpThread>(input);
  if (!CheckFrameLayout(layout).ok()) return {};
  MadeUpProcess process(input);
  process.host().function = {{kLoopStart, kLoopEnd}};
  DescribedReader reader(process.host(), layout);
  Expect(process.host().recipe.id != 0, "a layout that is accepted fits a recipe");
  std::string names;
  for (const ScriptFrame& frame : process.Tick(reader, first).scripts) {
    for (const std::string& name : process.host().locations[frame.location]) names += name + ";";
  }
  // The memo and the reader now know the functions.
  Expect(process.Tick(reader, second).scripts.size() <= ISOPROF_MAX_FINDINGS,
         "its frames are bounded");
  return names;
}

void RunFrameLayout(std::string_view input) { ReadDescribedFrames(input); }

// Two frames and their functions, which are there to be read as a list and as an array.
std::string DescribedSeed(isoprof_frame_layout layout) {
  SeedMemory memory;
  const uint64_t code = memory.AddWords(0, 0), lines = memory.Add(BytesOf(4, 5, 6, 7));
  const uint64_t marks = memory.Add(BytesOf(0, 8, 2, 9)), file = memory.Add(BytesOf("a.vm"));
  const auto add_function = [&](const std::string& name) {
    const uint64_t text = memory.AddWords(memory.Add(name + '\0'), name.size());
    return memory.AddWords(text, file, 3, code, 4, lines, marks, 2);
  };
  const uint64_t outer = add_function("outer"), inner = add_function("inner");
  const uint64_t oldest = memory.AddWords(outer, code + 4, 0, 2);
  const uint64_t newest = memory.AddWords(inner, code + 12, oldest, 0);
  const uint64_t sp = memory.next(), fiber = sp + 16;
  memory.AddWords(fiber + 32, kLoopStart + 9);
  memory.AddWords(newest, oldest, 2, 0);
  memory.AddWords(fiber + 48, kCodeStart + 9, 0, 0);
  const auto stack_size = static_cast<uint16_t>(memory.next() - sp);
  const uint64_t root = memory.AddWords(memory.AddWords(fiber));
  const uint64_t slot = root - offsetof(isoprof_slot, frame_root);
  const MadeUpThread thread{kCodeStart + 9, sp, sp, code + 8, 0, slot, stack_size};

  layout.fiber = ISOPROF_FIELD(8, 0);
  layout.function = ISOPROF_FIELD(8, 0);
  layout.name = ISOPROF_FIELD(8, 0, 0);
  layout.first_line = ISOPROF_FIELD(4, 16);
  std::string seed = BytesOf(layout, thread, thread) + memory.bytes;
  const std::string names = ReadDescribedFrames(seed);
  Expect(names.starts_with("outer:") && names.find(";inner:") != names.npos, "a seed has frames");
  return seed;
}

Seeds FrameLayoutSeeds() {
  isoprof_frame_layout list{.resumer = ISOPROF_FIELD(8, 24),
                            .newest_frame = ISOPROF_FIELD(8, 0),
                            .caller = ISOPROF_FIELD(8, 16),
                            .is_native = ISOPROF_FIELD_BITS(1, 1, 24),
                            .is_entry = ISOPROF_FIELD_BITS(2, 1, 24),
                            .pc = ISOPROF_FIELD(8, 8),
                            .file = ISOPROF_FIELD(8, 8),
                            .code = ISOPROF_FIELD(8, 24),
                            .instruction_count = ISOPROF_FIELD(4, 32),
                            .lines = ISOPROF_FIELD(8, 40),
                            .line_marks = ISOPROF_FIELD(8, 48),
                            .line_mark_count = ISOPROF_FIELD(4, 56),
                            .instruction_size = 4,
                            .flags = ISOPROF_PC_IS_NEXT | ISOPROF_PC_IS_LOCAL};
  std::memcpy(&list.loop, &kLoopStart, sizeof kLoopStart);
  isoprof_frame_layout marked = list;
  marked.lines = {};
  const isoprof_frame_layout counted{.oldest_frame = ISOPROF_FIELD(8, 8),
                                     .frame_count = ISOPROF_FIELD(4, 16),
                                     .line = ISOPROF_FIELD(2, 8),
                                     .name_length = ISOPROF_FIELD(4, 0, 8),
                                     .frame_size = 32};
  isoprof_frame_layout bounded = counted;
  bounded.frame_count = {};
  bounded.newest_frame = list.newest_frame;
  return {DescribedSeed(list), DescribedSeed(marked), DescribedSeed(counted),
          DescribedSeed(bounded)};
}

}  // namespace

const Target kFrameLayout{"frame_layout", RunFrameLayout, FrameLayoutSeeds};

}  // namespace isoprof::fuzz
