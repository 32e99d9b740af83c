// The readers of V8, HotSpot, Dart and the interpreters, each on a snapshot of the VM on PATH. An
// input picks a snapshot and the frame that is to be the leaf, and then changes words of the memory
// and the capture. Each run of the fuzzer makes a snapshot of its own, so a saved input means
// nothing to the next.
#include <bit>
#include <deque>

#include "base/text.h"
#include "runtimes/dart/dart_files.h"
#include "runtimes/hotspot/stack.h"
#include "runtimes/hotspot/threads.h"
#include "tests/fuzz/target.h"
#include "tests/support/stopped_vm.h"

namespace isoprof::fuzz {
namespace {

using ReaderMaker = test::StoppedVm::ReaderMaker;

struct WordChange {
  enum Kind : uint8_t { kSet, kCopy, kAdd, kFlipByte, kScatter, kKinds };

  uint32_t word;
  uint8_t kind;
  uint8_t is_of_capture;  // for one value in four
  uint8_t byte;
  int8_t amount;
  uint64_t value;
};

std::vector<test::Patch> PatchesOf(std::string_view input,
                                   const std::vector<test::Patch>& of_memory,
                                   const std::vector<test::Patch>& of_capture) {
  constexpr size_t kMostPatches = 256, kMostScattered = 64;
  std::vector<test::Patch> patches;
  while (!input.empty() && patches.size() < kMostPatches) {
    const auto change = Take<WordChange>(input);
    const auto& words = change.is_of_capture % 4 == 1 ? of_capture : of_memory;
    test::Patch patch = words[change.word % words.size()];
    switch (change.kind % WordChange::kKinds) {
      case WordChange::kSet:
        patch.word = change.value;
        break;
      case WordChange::kCopy:
        patch.word = words[change.value % words.size()].word;
        break;
      case WordChange::kAdd:
        patch.word += static_cast<uint64_t>(change.amount) << change.byte % 2 * 32;
        break;
      case WordChange::kFlipByte:
        patch.word ^= (change.value & 0xff) << change.byte % 8 * 8;
        break;
      default:
        // Most words decide nothing, so one at a time would seldom hit any that does.
        std::mt19937_64 random(change.value + change.word);
        std::ranges::copy(
            test::Damage(words, std::min(words.size() / 64 + 1, kMostScattered), random),
            std::back_inserter(patches));
        continue;
    }
    patches.push_back(patch);
  }
  return patches;
}

class Snapshot {
 public:
  explicit Snapshot(const std::string& command, bool generates_code = true,
                    const std::string& function = "still")
      : vm_(command, generates_code, function), frames_(vm_.Read({}).frames) {}

  bool IsReadBy(const ReaderMaker& make) { return vm_.Read({}, {.make = make}).frames == frames_; }

  // Most inputs then go to this reader, which is spared what is read once for each process. They
  // lack the native frames at the root, since Dart's reader waits for a thread that has only those.
  void Hasten(const ReaderMaker& make) {
    Way way{.depth = 1, .make = make};
    while (vm_.Read({}, way).frames != frames_)
      Expect(++way.depth < 256, "the quick reader gives the same frames");
    SetQuickWay(way);
  }
  // Most inputs then lack the callers of that function.
  void HastenByCuttingAt(const std::string& function) {
    const auto is_it = [&](const std::string& frame) { return frame.starts_with(function + ":"); };
    Way way{.depth = 1};
    while (std::ranges::none_of(vm_.Read({}, way).frames, is_it))
      Expect(++way.depth < 256, "the stack has the function");
    SetQuickWay(way);
  }

  void Run(std::string_view input) {
    // By a hash, or the fuzzer would keep to the slow inputs, which reach more code.
    const bool is_quick = quick_ && std::hash<std::string_view>()(input) % 64 != 0;
    Way way = is_quick ? *quick_ : Way();
    way.leaf = Take<uint8_t>(input);
    vm_.Read(PatchesOf(input, is_quick ? quick_words_ : vm_.words(), vm_.words_of_capture()), way);
  }

 private:
  using Way = test::StoppedVm::Way;

  void SetQuickWay(const Way& way) {
    quick_ = way;
    quick_words_ = vm_.WordsRead(way);
  }

  test::StoppedVm vm_;
  const std::vector<std::string> frames_;
  std::optional<Way> quick_;
  std::vector<test::Patch> quick_words_;
};

// The input's first byte chooses one. A target makes them at its first run.
class Snapshots {
 public:
  explicit Snapshots(const std::function<void(std::deque<Snapshot>&)>& make) { make(all_); }

  // One for each interpreter that an environment variable lists.
  Snapshots(const char* variable, const std::string& arguments, const std::string& function) {
    const char* programs = std::getenv(variable);
    for (const std::string_view program : Split(programs ? programs : "", " "))
      all_.emplace_back(std::string(program) + " " + arguments, false, function);
    Expect(!all_.empty(), "ISOPROF_PYTHONS, ISOPROF_RUBIES and ISOPROF_LUAS list the interpreters");
  }

  void Run(std::string_view input) {
    Snapshot& snapshot = all_[Take<uint8_t>(input) % all_.size()];
    snapshot.Run(input);
  }

 private:
  std::deque<Snapshot> all_;
};

// Most of the time would go to the long scripts of Node's own, at the root of each stack.
void AddNodes(std::deque<Snapshot>& all) {
  all.emplace_back("node --allow-natives-syntax '" FUZZ_WORKLOADS "/node_wasm.js' wait", false,
                   "inlined")
      .HastenByCuttingAt("drive");
  all.emplace_back(R"js(node -e 'new worker_threads.Worker(`
      const step = (x) => Math.imul(x, 7) + 1;
      (function still(x) { for (;;) x = step(x); })(1);
//# sourceMappingURL=data:,{%22version%22:3,%22sources%22:[],%22mappings%22:%22%22}`, {eval: true})')js")
      .HastenByCuttingAt("still");
}

void RunV8(std::string_view input) {
  static Snapshots nodes(AddNodes);
  nodes.Run(input);
}

// HotSpot's reader from the point at which it has the VM's layout.
class StartedJavaReader final : public VmReader {
 public:
  StartedJavaReader(VmHost& host, const std::shared_ptr<const ByteSource>& memory,
                    const std::shared_ptr<const hotspot::Layout>& layout)
      : tables_(host.tables()),
        layout_(*layout),
        survey_(host, memory, std::make_shared<hotspot::Code>(layout)),
        threads_(host, memory, layout) {}

  const Errand* Awaits(const Capture& capture, CodeMap&) override {
    return survey_.Awaits(capture, [&] { StackOf(capture).NeedSites(); });
  }
  std::optional<PointerStep> StepOut(const Capture& capture, CodeMap& code, bool is_leaf,
                                     Cursor& at) override {
    if (!layout_.HoldsCode(at.pc)) return std::nullopt;
    return StackOf(capture).StepOut(code, is_leaf, at);
  }
  void Describe(const UnwoundCapture& unwound, Sample& sample, std::vector<ScriptFrame>&) override {
    threads_.OnSample(unwound.capture.header.tid, sample.time_ns);
  }
  bool Replace(const UnwoundCapture& unwound, size_t index,
               std::vector<LocationId>& locations) override {
    const UnwoundFrame& frame = unwound.frames[index];
    if (!layout_.HoldsCode(frame.address)) return false;
    locations.push_back(StackOf(unwound.capture).LocationOf(frame, index == 0, tables_));
    return true;
  }
  bool End(int64_t, const ReaderRound&) override { return !threads_.Tend(); }

 private:
  hotspot::JavaStack StackOf(const Capture& capture) { return {layout_, survey_, capture}; }

  Tables& tables_;
  const hotspot::Layout& layout_;
  Survey<hotspot::Code> survey_;
  hotspot::Threads threads_;
};

void AddJava(std::deque<Snapshot>& all) {
  Snapshot& java = all.emplace_back(test::StillJava(FUZZ_WORKLOADS));
  const auto vm = std::make_shared<hotspot::Vm>();
  java.Hasten([vm](VmHost& host, const MappedCode& code) {
    const auto source = *host.files().last_view()->OpenMemory(host.pid());
    if (!vm->layout) {
      const auto& exports = static_cast<const hotspot::Exports&>(*code.module()->facts());
      TargetMemory memory(source);
      *vm = hotspot::ReadVm(memory, exports, BiasOf(exports.text, code.mapping));
    }
    return std::make_unique<StartedJavaReader>(host, source, vm->layout);
  });
}

void RunHotSpot(std::string_view input) {
  static Snapshots javas(AddJava);
  javas.Run(input);
}

// Dart's reader searches all the VM's variables for its stubs. This leaves it those that it needs.
void AddDart(std::deque<Snapshot>& all) {
  Snapshot& vm = all.emplace_back(test::StillDart(FUZZ_WORKLOADS));
  const auto file = std::make_shared<dart::VmFile>();
  const ReaderMaker make = [file](VmHost& host, const MappedCode& code) {
    if (file->text.size == 0) *file = static_cast<const dart::VmFile&>(*code.module()->facts());
    std::unique_ptr<VmReader> reader = code.module()->runtime()->MakeReader(host);
    reader->OnFacts(file, code.mapping);
    return reader;
  };
  Expect(vm.IsReadBy(make), "a snapshot reads the same again");
  for (FileSection& section : file->variables) {
    for (uint64_t step = std::bit_floor(section.size); step >= 256; step /= 2) {
      for (const uint64_t at_start : {uint64_t{0}, step}) {
        if (step > section.size) continue;
        const FileSection before =
            std::exchange(section, {section.address + at_start, 0, section.size - step});
        if (!vm.IsReadBy(make)) section = before;
      }
    }
  }
  vm.Hasten(make);
}

void RunDartVm(std::string_view input) {
  static Snapshots darts(AddDart);
  darts.Run(input);
}

void RunPython(std::string_view input) {
  static Snapshots pythons("ISOPROF_PYTHONS", "'" FUZZ_WORKLOADS "/py_work.py' threads 100",
                           "compute");
  pythons.Run(input);
}

void RunRuby(std::string_view input) {
  static Snapshots rubies("ISOPROF_RUBIES", "'" FUZZ_WORKLOADS "/rb_work.rb' ractors 100",
                          "in_named");
  rubies.Run(input);
}

void RunLua(std::string_view input) {
  static Snapshots luas("ISOPROF_LUAS", "'" FUZZ_WORKLOADS "/lua_work.lua' still 100", "still");
  luas.Run(input);
}

Seeds SnapshotSeeds() {
  Seeds seeds;
  for (uint8_t number = 0; number < 64; ++number) {
    const auto kind = static_cast<uint8_t>(number % WordChange::kKinds);
    seeds.push_back(BytesOf(number, static_cast<uint8_t>(number / 4),
                            WordChange{number, kind, number}, WordChange{1, WordChange::kScatter}));
  }
  return seeds;
}

}  // namespace

const Target kV8{"v8", RunV8, SnapshotSeeds};
const Target kHotSpot{"hotspot", RunHotSpot, SnapshotSeeds};
const Target kDartVm{"dart_vm", RunDartVm, SnapshotSeeds};
const Target kPython{"python", RunPython, SnapshotSeeds};
const Target kRuby{"ruby", RunRuby, SnapshotSeeds};
const Target kLua{"lua", RunLua, SnapshotSeeds};

}  // namespace isoprof::fuzz
