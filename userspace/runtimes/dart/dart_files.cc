#include "runtimes/dart/dart_files.h"

#include <optional>

#include "base/text.h"
#include "runtimes/dart/snapshot_names.h"
#include "runtimes/prologue.h"
#include "symbols/binary_bytes.h"
#include "symbols/open/open_binary.h"
#include "symbols/symbol_table.h"

namespace isoprof::dart {
namespace {

constexpr uint64_t kMaxSnapshotBytes = uint64_t{512} << 20;
constexpr uint64_t kMaxSymbolFileBytes = 64 << 20;
// Where a snapshot's addresses lie among those of the executable that holds it.
constexpr uint64_t kSnapshotBase = uint64_t{1} << 40;

// A count, that many entries, and then the strings that they point into.
SymbolTable ParseVmSymbols(std::string_view bytes) {
  struct Entry {
    uint32_t address, size, name;
  };
  const auto count = LoadAt<uint32_t>(bytes, 0);
  const uint64_t strings_at = sizeof count + count * sizeof(Entry);
  if (strings_at > bytes.size()) return {};
  const std::string_view strings = bytes.substr(strings_at);
  std::vector<Symbol> symbols;
  for (size_t i = 0; i < count; ++i) {
    const auto entry = LoadAt<Entry>(bytes, sizeof count + i * sizeof(Entry));
    if (entry.size == 0 || entry.name >= strings.size()) continue;
    const std::string_view name = strings.substr(entry.name, 1024);
    symbols.push_back(
        {entry.address, uint64_t{entry.address} + entry.size, name.substr(0, name.find('\0'))});
  }
  return SymbolTable(std::move(symbols));
}

// A function that makes its frame as it starts keeps that until it returns. Following its code
// would mislead, since a call that throws may be its last instruction.
std::optional<FrameRule> InferX86Leaf(Binary& snapshot, uint64_t address) {
  constexpr uint64_t kEntryBytes = 40;
  InferredRules inferred = snapshot.Infer(address);
  if (!inferred.function_start) return std::nullopt;
  const std::string entry = snapshot.ContentsAt(
      *inferred.function_start, std::min(address - *inferred.function_start, kEntryBytes));
  constexpr std::string_view kReturn = "\xc3";
  if (!HasPrologue(entry, Arch::kX86_64) || snapshot.ContentsAt(address, 1) == kReturn)
    return std::move(inferred.if_interrupted);
  constexpr ArchRegisters kNames = RegistersOf(Arch::kX86_64);
  return FrameRule{.cfa_register = kNames.fp,
                   .cfa_offset = 16,
                   .registers = {{.reg = kNames.return_address, .offset = -8},
                                 {.reg = kNames.fp, .offset = -16}},
                   .return_address = kNames.return_address};
}

// A VM, a snapshot, or a VM with a snapshot appended.
class DartBinary final : public Binary {
 public:
  DartBinary(std::unique_ptr<Binary> vm, std::unique_ptr<Binary> snapshot, uint64_t snapshot_offset,
             const RuntimeFile& file)
      : vm_(std::move(vm)),
        snapshot_(std::move(snapshot)),
        offset_(snapshot_offset),
        base_(vm_ ? kSnapshotBase : 0),
        path_(file.path),
        opener_(file.opener) {
    if (snapshot_) snapshot_names_.emplace(*snapshot_, path_);
  }

  Arch arch() const override { return (vm_ ? vm_ : snapshot_)->arch(); }
  const std::string& build_id() const override { return (snapshot_ ? snapshot_ : vm_)->build_id(); }

  std::optional<uint64_t> AddressOfOffset(uint64_t offset) const override {
    if (!snapshot_ || offset < offset_) return vm_->AddressOfOffset(offset);
    const std::optional<uint64_t> address = snapshot_->AddressOfOffset(offset - offset_);
    return address ? std::optional(*address + base_) : std::nullopt;
  }

  std::optional<uint64_t> FunctionStart(uint64_t address) override {
    return IsGeneratedCode(address) ? std::nullopt : vm_->FunctionStart(address);
  }
  bool IsGeneratedCode(uint64_t address) const override { return snapshot_ && address >= base_; }

  // A snapshot's rules only say to follow the frame pointer, also where a stub has built no frame.
  std::optional<FrameRule> FindRule(uint64_t address) override {
    return IsGeneratedCode(address) ? std::nullopt : vm_->FindRule(address);
  }
  bool FindRuleAtHand(uint64_t address, std::optional<FrameRule>& rule) override {
    return IsGeneratedCode(address) || vm_->FindRuleAtHand(address, rule);
  }

  // Only the leaf may have no frame, and a stub may then have pushed some registers.
  bool infers_rules() const override { return snapshot_ && snapshot_->arch() == Arch::kX86_64; }
  InferredRules Infer(uint64_t address) override {
    return {.if_interrupted = InferX86Leaf(*snapshot_, address - base_)};
  }

  FileSection SectionNamed(std::string_view name) const override {
    return vm_ ? vm_->SectionNamed(name) : FileSection();
  }

  AddressName Name(uint64_t address) override {
    if (IsGeneratedCode(address)) return snapshot_names_->Name(address - base_);
    AddressName name = vm_->Name(address);
    if (name.has_symbol) return name;
    if (!symbols_) {
      const Result<File> file = opener_(path_ + ".sym");
      const Result<uint64_t> size = file.ok() ? file->Size() : file.error();
      if (size.ok() && *size <= kMaxSymbolFileBytes) symbol_bytes_ = ReadPart(*file, 0, *size);
      symbols_ = ParseVmSymbols(symbol_bytes_);
    }
    const Symbol* symbol = symbols_->Find(address);
    if (!symbol) return name;
    return {{{std::string(symbol->name)}}, true};
  }

 private:
  const std::unique_ptr<Binary> vm_;
  const std::unique_ptr<Binary> snapshot_;
  const uint64_t offset_;
  const uint64_t base_;
  const std::string path_;
  const FileOpener opener_;
  std::optional<SnapshotNames> snapshot_names_;
  std::string symbol_bytes_;
  std::optional<SymbolTable> symbols_;
};

// A snapshot exports only its few parts. A file with more names also has native code.
bool IsSnapshot(const ByteSource& file, const Binary& binary) {
  constexpr uint64_t kMostNameBytes = 1024;
  const FileSection names = binary.SectionNamed(".dynstr");
  return names.size <= kMostNameBytes &&
         ReadPart(file, names.offset, names.size).find(kIsolateCodeSymbol) != std::string::npos;
}

std::optional<uint64_t> FindAppendedSnapshot(const ByteSource& file, uint64_t size) {
  constexpr uint64_t kAppendedMagic = 0xf6f6dcdc;
  struct End {
    uint64_t offset, magic;
  };
  if (size <= sizeof(End)) return std::nullopt;
  const auto end = LoadAt<End>(ReadPart(file, size - sizeof(End), sizeof(End)), 0);
  if (end.magic != kAppendedMagic || end.offset >= size || size - end.offset > kMaxSnapshotBytes)
    return std::nullopt;
  return end.offset;
}

}  // namespace

std::shared_ptr<const VmFile> VmFile::Of(const Binary& binary) {
  // The JIT carries the core libraries, and the compiler's front end.
  constexpr uint64_t kConstantsOfJit = 6 << 20;
  auto file = std::make_shared<VmFile>();
  file->arch = binary.arch();
  file->text = binary.SectionNamed(".text");
  file->constants = binary.SectionNamed(".rodata");
  file->has_jit = file->constants.size > kConstantsOfJit;
  file->variables = {binary.SectionNamed(".data.rel.ro"), binary.SectionNamed(".data"),
                     binary.SectionNamed(".bss")};
  return file->text.size != 0 ? file : nullptr;
}

bool IsDartExecutable(const std::string& path) {
  const Result<File> file = File::Open(path);
  const Result<uint64_t> size = file.ok() ? file->Size() : file.error();
  return size.ok() && FindAppendedSnapshot(*file, *size);
}

bool OpenDartFile(const RuntimeFile& file, std::unique_ptr<Binary>& binary) {
  if (IsSnapshot(file.bytes, *binary)) {
    binary = std::make_unique<DartBinary>(nullptr, std::move(binary), 0, file);
    return true;
  }
  const std::optional<uint64_t> offset = FindAppendedSnapshot(file.bytes, file.size);
  std::unique_ptr<Binary> snapshot;
  if (offset) {
    auto opened =
        OpenBinaryImage(ReadPart(file.bytes, *offset, file.size - *offset), file.path, file.opener);
    if (opened.ok()) snapshot = std::move(*opened);
  }
  const std::string_view name = BaseName(file.path);
  if (!snapshot && name != "dart" && name != "dartvm" && name != "dartaotruntime") return false;
  binary = std::make_unique<DartBinary>(std::move(binary), std::move(snapshot), offset.value_or(0),
                                        file);
  return true;
}

}  // namespace isoprof::dart
