// Executables and their debug files. An input is a Probe, the binary and, after kSecondFile, the
// one other file that the binary may open: a PDB, split DWARF, or the symbols of Dart's VM.
#include "runtimes/dart/dart_files.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/function_parts.h"
#include "symbols/open/open_binary.h"
#include "symbols/pe/msf_file.h"
#include "symbols/x86/inference.h"
#include "tests/fuzz/made_up_process.h"

namespace isoprof::fuzz {
namespace {

constexpr std::string_view kSecondFile = "SECOND FILE";

// The offsets in the file at which rules and names are asked for.
struct Probe {
  uint32_t first;
  uint32_t step;
};

void AskAround(Binary& binary, Probe probe) {
  for (uint64_t i = 0; i < 24; ++i) {
    const std::optional<uint64_t> address = binary.AddressOfOffset(probe.first + i * probe.step);
    if (!address) continue;
    std::optional<FrameRule> rule;
    if (!binary.FindRuleAtHand(*address, rule)) binary.FindRule(*address);
    if (binary.infers_rules() && i % 4 == 0) binary.Infer(*address);
    if (i == 0) PartsOfFunction(binary, *address);
    if (i == 20) binary.DropNames();
    Expect(binary.FunctionStart(*address).value_or(0) <= *address, "a start lies before");
    Expect(!binary.Name(*address).frames.empty(), "every address has a name");
  }
}

void RunBinary(std::string_view input, std::string_view magic, const std::string& path) {
  const auto probe = Take<Probe>(input);
  if (!input.starts_with(magic)) return;
  const size_t end = input.find(kSecondFile);
  const FileOpener opener = [&](const std::string&) -> Result<File> {
    if (end == std::string_view::npos) return Error{"absent"};
    ISOPROF_ASSIGN(File file, File::CreateTemporary());
    ISOPROF_TRY(file.Write(input.substr(end + kSecondFile.size())));
    return file;
  };
  const auto image = std::make_shared<MemoryBytes>(std::string(input.substr(0, end)));
  auto binary = OpenBinaryImage(image->bytes(), path, opener);
  if (!binary.ok()) return;
  if (path == "/dart") dart::OpenDartFile({path, *image, image->bytes().size(), opener}, *binary);
  AskAround(**binary, probe);
}

std::string Program(const std::string& name) { return *ReadWholeFile(FUZZ_PROGRAMS + name); }

// With a probe that starts at its first function.
std::string WithProbe(const std::string& image, uint32_t step = 5) {
  const auto binary = OpenBinaryImage(image, "seed", [](const std::string&) { return Error{}; });
  for (uint32_t offset = 0; offset < 0x10000; ++offset) {
    const std::optional<uint64_t> address = (*binary)->AddressOfOffset(offset);
    if (address && (*binary)->Name(*address).has_symbol)
      return BytesOf(Probe{offset, step}) + image;
  }
  Expect(false, "a seed has a function");
  return {};
}

// The same streams in the smallest blocks, so that fewer mutations fall on padding.
std::string Repacked(const std::string& pdb) {
  const std::optional<MsfFile> file = MsfFile::Open(BinaryBytes(pdb));
  std::vector<std::string> streams;
  for (uint32_t i = 0; i < 16; ++i) streams.push_back(file->ReadStream(i));
  return MsfOf(streams);
}

Seeds PeSeeds() {
  return {WithProbe(Program("frames.dll"), 3), WithProbe(Program("frames.dll"), 11),
          BytesOf(Probe{0x1000, 5}) + Program("names.exe").append(kSecondFile) +
              Repacked(Program("names.pdb"))};
}

void RunMachO(std::string_view input) {
  RunBinary(input, "\xca", "/fat");
  RunBinary(input, "\xcf", "/dyld");
  const auto probe = Take<Probe>(input);
  const auto loaded = OpenLoadedBinary(std::make_shared<MemoryBytes>(std::string(input)), "/dyld");
  if (loaded.ok()) AskAround(**loaded, probe);
}

Seeds MachOSeeds() {
  const std::string thin = WithProbe(Program("names.macho"));
  const std::string fat_header("\xca\xfe\xba\xbe\0\0\0\1\1\0\0\7\0\0\0\3\0\0\0\x1c\0\1\0\0\0\0\0\0",
                               28);
  return {thin, std::string(thin).insert(sizeof(Probe), fat_header)};
}

Seeds ElfSeeds() {
  const std::string split = WithProbe(Program("split.so")).append(kSecondFile);
  return {WithProbe(Program("names.so")),      WithProbe(Program("dwarf4.so")),
          WithProbe(Program("rules.so"), 2),   WithProbe(Program("stripped.so")),
          WithProbe(Program("vm_symbols.so")), WithProbe(Program("loop.so")),
          split + Program("names.dwo"),        split + Program("split.dwp")};
}

// Offers a library to each runtime, and returns how many of them would read its processes.
int OfferToRuntimes(std::string_view input) {
  static const std::vector<std::unique_ptr<Runtime>> runtimes = AllRuntimes();
  const FileOpener opener = [](const std::string&) { return Error{"absent"}; };
  const std::string path = Take<uint8_t>(input) % 2 ? "/libjvm.so" : "/libnode.so";
  const MemoryBytes image{std::string(input)};
  if (!input.starts_with("\177ELF")) return 0;
  auto binary = OpenBinaryImage(image.bytes(), path, opener);
  if (!binary.ok()) return 0;
  const RuntimeFile file{path, image, input.size(), opener};
  int readers = 0;
  for (const std::unique_ptr<Runtime>& runtime : runtimes) {
    const FileSection text = (*binary)->SectionNamed(".text");
    const auto facts = runtime->Claim(file, *binary) ? runtime->Learn(file, **binary) : nullptr;
    if (!facts) continue;
    const Mapping mapping{kCodeStart, kCodeStart + kCodeSize, text.offset};
    MadeUpProcess process(input);
    const test::OnlyMemory files(std::make_shared<MemoryBytes>());
    Expect(!runtime->Examine({facts.get(), mapping, files, 1}).empty(), "doctor says something");
    const std::unique_ptr<VmReader> reader = runtime->MakeReader(process.host());
    reader->OnFacts(facts, mapping);
    readers += process.host().recipe.id != 0;
  }
  return readers;
}

Seeds VmFileSeeds() {
  Seeds seeds = {'\0' + Program("vm.so"), '\1' + Program("vm_symbols.so")};
  Expect(OfferToRuntimes(seeds[0]) == 4, "a seed passes for Node, Python, Ruby and Lua");
  return seeds;
}

// A VM with its file of symbols, a snapshot, and a VM with a snapshot appended.
Seeds DartSeeds() {
  const std::string vm = WithProbe(Program("stripped.so"));
  std::string_view rest = vm;
  const uint32_t code = Take<Probe>(rest).first;
  const auto size = static_cast<uint32_t>(rest.size());
  return {
      vm + std::string(kSecondFile) + BytesOf(2, 0, code + 64, 0, code + 64, size, 4, "one\0two"),
      WithProbe(Program("snapshot.so")), WithProbe(Program("loop.so"), 2),
      BytesOf(Probe{code, size / 4}).append(rest).append(rest) +
          BytesOf(uint64_t{size}, uint64_t{0xf6f6dcdc})};
}

void RunMachineCode(std::string_view input) {
  constexpr uint64_t kStart = 4096;
  const uint64_t address = kStart + Take<uint8_t>(input);
  const InstructionSource read = [&](uint64_t at, uint64_t size) {
    return std::string(input.substr(std::min<uint64_t>(at - kStart, input.size()), size));
  };
  for (const auto& rule :
       {InferX86Rule(read, address, kStart), InferX86RuleOfCall(read, address, kStart)})
    Expect(!rule || rule->outermost || rule->signal_frame || rule->cfa_offset >= 8,
           "a frame holds its return address");
}

Seeds MachineCodeSeeds() {
  return {"\x0b\x55\x48\x89\xe5\x53\x48\x83\xec\x18\xff\xd7\x75\xfc\x48\x8b\x5d\xf8\xc9\xc3"};
}

void RunSymbol(std::string_view input) {
  Expect(input.empty() || !ReadableName(input).empty(), "a symbol keeps a name");
}

Seeds SymbolSeeds() {
  return {"_ZNK1AIFviEEclB5cxx11Ev.isra.0", "??1Cart@shop@@QEAA@XZ",
          "_ZN29_$LT$a..B$u20$as$u20$c..D$GT$3run17h0123456789abcdefE",
          "_RNvXCs1234_4shopNtB7_4CartNtB7_3Sum3sum", "_RNCINvC4shop3maxRShTlbEAjj10_Es_0B3_"};
}

}  // namespace

// The paths are those that the readers treat specially.
const Target kPe{"pe", [](std::string_view input) { RunBinary(input, "MZ", "/ntdll.dll"); },
                 PeSeeds};
const Target kMachO{"macho", RunMachO, MachOSeeds};
const Target kElf{"elf", [](std::string_view input) { RunBinary(input, "\177ELF", "/elf"); },
                  ElfSeeds};
const Target kDart{"dart", [](std::string_view input) { RunBinary(input, "", "/dart"); },
                   DartSeeds};
const Target kVmFile{"vm_file", [](std::string_view input) { OfferToRuntimes(input); },
                     VmFileSeeds};
const Target kMachineCode{"machine_code", RunMachineCode, MachineCodeSeeds};
const Target kSymbol{"symbol", RunSymbol, SymbolSeeds};

}  // namespace isoprof::fuzz
