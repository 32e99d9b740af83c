// A Go program: its table of functions, its types and its goroutines. An input is a tick, the
// places of the sections, and bytes that are both the file's and the process's. A real program
// would have a megabyte of them.
#include <array>

#include "runtimes/go/go_binary.h"
#include "runtimes/go/go_reader.h"
#include "tests/fuzz/made_up_process.h"

namespace isoprof::fuzz {
namespace {

constexpr std::string_view kGoSections[] = {".go.buildinfo", ".noptrdata", ".rodata", ".rela.dyn"};
struct GoSection {
  uint64_t address, size;
};
using GoSections = std::array<GoSection, std::size(kGoSections)>;

class GoFile final : public Binary {
 public:
  GoFile(const GoSections& sections, std::string_view bytes) : sections_(sections), bytes_(bytes) {}

  Arch arch() const override { return Arch::kX86_64; }
  const std::string& build_id() const override { return build_id_; }
  std::optional<uint64_t> AddressOfOffset(uint64_t offset) const override { return offset; }
  std::optional<FrameRule> FindRule(uint64_t) override { return std::nullopt; }
  AddressName Name(uint64_t) override { return {{{"native"}}}; }

  FileSection SectionNamed(std::string_view name) const override {
    if (name == ".text") return {kCodeStart, 0, kCodeSize};
    const size_t at = std::ranges::find(kGoSections, name) - kGoSections;
    return at < sections_.size() ? FileSection{sections_[at].address, 0, sections_[at].size}
                                 : FileSection();
  }
  std::string ContentsAt(uint64_t address, uint64_t size) const override {
    return std::string(bytes_.substr(std::min(address - kMemoryStart, bytes_.size()), size));
  }

 private:
  const GoSections sections_;
  const std::string_view bytes_;
  const std::string build_id_;
};

// "ISOLATE TAG FUNCTION...", the leaf first.
std::string ReadGoProgram(std::string_view input) {
  const auto thread = Take<MadeUpThread>(input);
  const auto sections = Take<GoSections>(input);
  auto file = std::make_unique<GoFile>(sections, input);
  const std::shared_ptr<const go::Program> program = go::Program::Of(*file);
  if (!program) return {};
  go::GoBinary binary(std::move(file), program);
  MadeUpProcess process(input);
  test::ReaderHost& host = process.host();
  const std::unique_ptr<VmReader> reader = go::MakeGoReader(host);
  reader->OnFacts(program, {kCodeStart, kCodeStart + kCodeSize});
  const MadeUpProcess::Reading reading = process.Tick(*reader, thread, &binary);

  std::string text =
      host.isolates[reading.sample.isolate] + " " + host.strings[reading.sample.user_tag];
  for (const UnwoundFrame& frame : reading.natives) {
    Expect(binary.FunctionStart(frame.address).value_or(0) <= frame.address, "a start lies before");
    const AddressName name = binary.Name(frame.address);
    Expect(!name.frames.empty(), "every address has a name");
    for (const NamedFrame& call : name.frames) text += " " + call.function;
  }
  return text;
}

void RunGo(std::string_view input) { ReadGoProgram(input); }

// The third is a wrapper of the second. From the fifth on, they switch stacks.
constexpr const char* kGoFunctions[] = {"runtime.goexit",
                                        "main.serve[go.shape.int]",
                                        "main.main.gowrap1",
                                        "runtime.asyncPreempt",
                                        "runtime.systemstack",
                                        "runtime.systemstack_switch",
                                        "runtime.asmcgocall",
                                        "runtime.cgocallback",
                                        "runtime.morestack",
                                        "runtime.mcall",
                                        "runtime.clone",
                                        "runtime.nanotime1",
                                        "gogo",
                                        "crosscall2"};
constexpr uint32_t kGoFunctionBytes = 64;

constexpr uint64_t InGoFunction(uint64_t index, uint64_t offset) {
  return kCodeStart + index * kGoFunctionBytes + offset;
}

// Returns the address of the module's descriptor.
uint64_t AddGoFunctions(SeedMemory& memory) {
  constexpr uint32_t kCount = std::size(kGoFunctions), kNone = UINT32_MAX;
  // The tables of frame sizes, files, lines and inlined calls, at 1, 6, 9 and 12.
  const std::string values = BytesOf("", "\2\4\40\74", "\2\100", "\24\100", "\0\20\2\20\1\40");
  std::string names = BytesOf("main.inlined"), index, records;
  for (uint32_t i = 0; i < kCount; ++i) {
    const uint8_t kind = i == 2 ? 9 : 0, flags = i == 0 ? 1 : i >= 4 ? 2 : 0;
    index += BytesOf(i * kGoFunctionBytes, static_cast<uint32_t>(8 * kCount + 4 + records.size()));
    records += BytesOf(0, static_cast<uint32_t>(names.size()), 0, 0, 1, 6, 9, 3, 0, 7, kind, flags,
                       '\0', '\10', 0, 0, i == 1 ? 12 : 0, kNone, kNone, kNone, i == 1 ? 0 : kNone,
                       kNone, kNone, kNone, 16);
    names.append(kGoFunctions[i]).push_back('\0');
  }
  const std::string functions = index + BytesOf(kCount * kGoFunctionBytes) + records;
  std::string header = BytesOf(0xfffffff1, 0x0801'0000, uint64_t{kCount}, uint64_t{1}, kCodeStart);
  std::string parts;
  for (const std::string& part : {names, BytesOf(0), BytesOf("a.go"), values, functions}) {
    header += BytesOf(uint64_t{72 + parts.size()});
    parts += part;
  }
  std::array<uint64_t, 56> module{memory.Add(header + parts)};
  module[1] = module[13] = module[0] + header.size();
  module[14] = parts.size();
  module[20] = module[22] = kCodeStart;
  module[40] = memory.Add(BytesOf(0, 0, 8, 3, kGoFunctionBytes));
  return memory.Add(BytesOf(module));
}

// Each field takes two words. Returns a relocation for the first one's name.
std::string AddGoStructure(SeedMemory& memory, std::initializer_list<std::string> names) {
  std::string fields;
  for (const std::string& name : names) {
    const uint64_t text = memory.Add(BytesOf('\0', static_cast<char>(name.size())) + name);
    fields += BytesOf(text, uint64_t{0}, uint64_t{fields.size() / 24 * 16});
  }
  return BytesOf(memory.Add(fields + std::string(24, '\0')), 8, 0) + fields.substr(0, 8);
}

std::string GoSeed(int minor, uint64_t leaf, bool is_on_goroutine) {
  SeedMemory memory;
  const uint64_t info = memory.Add(std::string(32, '\0') + "\6go1." + std::to_string(minor));
  const uint64_t module = AddGoFunctions(memory), constants = memory.next();
  const std::string relocations =
      AddGoStructure(memory, {"stack", "stackguard0", "m", "sched", "startpc", "labels", "gopc"}) +
      AddGoStructure(memory, {"g0", "curg", "vdsoSP", "ncgo", "isextra"});
  const uint64_t key = memory.Add("route"), value = memory.Add("/cart");
  const GoSections sections = {{{info, 40},
                                {module, constants - module},
                                {constants, memory.next() - constants},
                                {memory.Add(relocations), relocations.size()}}};

  const uint64_t bucket = memory.AddWords(0, key, 5, value, 5);
  memory.Add(std::string(96, '\0') + BytesOf(value, uint64_t{5}));
  const uint64_t labels =
      minor >= 24 ? memory.AddWords(bucket + 8, 1) : memory.AddWords(memory.AddWords(1, 0, bucket));
  const uint64_t low = memory.AddWords(0, 0), sp = memory.next();
  memory.AddWords(0, sp + 32, InGoFunction(1, 20), 0, sp + 56, InGoFunction(2, 9), 0, 0,
                  InGoFunction(0, 1));
  const uint64_t high = memory.next();
  memory.AddWords(0, sp + 8, InGoFunction(4, 9), 0, 0, 0);
  const uint64_t thread = memory.next(), system = thread + 80, goroutine = system + 80;
  memory.AddWords(system, 0, goroutine, 0, 0, 0, 1, 0, 0, 0);
  memory.AddWords(high, thread, 0, 0, thread, 0, high, 0, 0, 0);
  memory.AddWords(low, high, 0, 0, thread, 0, sp, InGoFunction(5, 9), InGoFunction(2, 0), 0,
                  labels);
  const uint64_t pointer = memory.AddWords(is_on_goroutine ? goroutine : system);
  const uint64_t top = is_on_goroutine ? sp : high;
  const MadeUpThread tick{InGoFunction(leaf, 20),
                          top,
                          top + 8,
                          0,
                          pointer,
                          0,
                          static_cast<uint16_t>((is_on_goroutine ? high : thread) - top)};
  return BytesOf(tick, sections) + memory.bytes;
}

Seeds GoSeeds() {
  Seeds seeds = {GoSeed(20, 3, true), GoSeed(26, 3, true)};
  for (const std::string& seed : seeds) {
    Expect(ReadGoProgram(seed) ==
               "main.serve[...] route=/cart runtime.asyncPreempt main.inlined main.serve[...] "
               "main.main.gowrap1 runtime.goexit",
           "a seed has a goroutine");
  }
  for (uint64_t leaf = 4; leaf < std::size(kGoFunctions); ++leaf)
    seeds.push_back(GoSeed(26, leaf, false));
  return seeds;
}

}  // namespace

const Target kGo{"go", RunGo, GoSeeds};

}  // namespace isoprof::fuzz
