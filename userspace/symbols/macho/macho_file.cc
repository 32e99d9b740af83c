#include "symbols/macho/macho_file.h"

#include <algorithm>

#include "base/text.h"

namespace isoprof {
namespace {

constexpr uint64_t kNlistSize = 16;

Arch ArchOfCpuType(uint64_t type) {
  if (type == 0x01000007) return Arch::kX86_64;
  return type == 0x0100000c ? Arch::kArm64 : Arch::kUnknown;
}

uint64_t BigEndianAt(std::string_view bytes, uint64_t offset, uint64_t size) {
  uint64_t value = 0;
  for (const char byte : BytesAt(bytes, offset, size))
    value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

BinaryBytes ChooseSlice(const BinaryBytes& whole, Arch preferred) {
  constexpr uint64_t kMaxSlices = 32;
  const std::string header = whole.Read(0, 8 + kMaxSlices * 32);
  const uint64_t magic = BigEndianAt(header, 0, 4);
  if (magic != 0xcafebabe && magic != 0xcafebabf) return whole;
  const uint64_t width = magic == 0xcafebabf ? 8 : 4;
  const uint64_t step = width == 8 ? 32 : 20;
  uint64_t chosen = 8;
  for (uint64_t i = std::min(BigEndianAt(header, 4, 4), kMaxSlices); i-- > 0;) {
    if (ArchOfCpuType(BigEndianAt(header, 8 + i * step, 4)) == preferred) chosen = 8 + i * step;
  }
  return whole.Slice(BigEndianAt(header, chosen + 8, width),
                     BigEndianAt(header, chosen + 8 + width, width));
}

}  // namespace

Result<MachOFile> MachOFile::Open(const BinaryBytes& whole, const std::string& name, Layout layout,
                                  Arch preferred) {
  constexpr uint64_t kMachHeaderSize = 32;
  constexpr uint32_t kMaxCommandsSize = 1 << 20;
  enum : uint32_t { kSymtab = 0x2, kSegment = 0x19, kUuid = 0x1b, kFunctionStarts = 0x26 };

  MachOFile file(ChooseSlice(whole, preferred));
  const std::string header = file.bytes_.Read(0, kMachHeaderSize);
  if (header.size() != kMachHeaderSize || LoadAt<uint32_t>(header, 0) != 0xfeedfacf)
    return Unreadable(name, "it has no 64-bit Mach-O header");
  file.arch_ = ArchOfCpuType(LoadAt<uint32_t>(header, 4));
  const auto size = LoadAt<uint32_t>(header, 20);
  const std::string commands = file.bytes_.Read(kMachHeaderSize, std::min(size, kMaxCommandsSize));
  if (commands.size() != size) return Unreadable(name, "its load commands are cut short");

  for (uint64_t at = 0; at < commands.size();) {
    const std::string_view command = BytesAt(commands, at, LoadAt<uint32_t>(commands, at + 4));
    if (command.size() < 8) return Unreadable(name, "its load commands are damaged");
    at += command.size();
    const auto field = [&](size_t offset) { return LoadAt<uint32_t>(command, offset); };
    if (field(0) == kSegment) file.ReadSegment(command, layout);
    if (field(0) == kUuid) file.uuid_ = Hex(BytesAt(command, 8, 16));
    if (field(0) == kFunctionStarts) file.function_starts_ = {field(8), field(12)};
    if (field(0) == kSymtab) {
      file.symbols_ = {field(8), field(12) * kNlistSize};
      file.strings_ = {field(16), field(20)};
    }
  }
  return file;
}

void MachOFile::ReadSegment(std::string_view command, Layout layout) {
  constexpr size_t kSegmentSize = 72;
  constexpr size_t kSectionSize = 80;
  constexpr size_t kMaxCodeSections = 255;
  constexpr uint32_t kHasInstructions = 0x80000400;
  const std::string_view name = TextAt(command, 8, 16);
  const auto address = LoadAt<uint64_t>(command, 24);
  if (name == "__LINKEDIT" && layout == Layout::kLoaded)
    shift_ = address - base_ - LoadAt<uint64_t>(command, 40);
  if (name != "__TEXT") return;
  base_ = address;
  for (size_t at = kSegmentSize; at + kSectionSize <= command.size(); at += kSectionSize) {
    const uint64_t start = LoadAt<uint64_t>(command, at + 32) - base_;
    if ((LoadAt<uint32_t>(command, at + 64) & kHasInstructions) && code_.size() < kMaxCodeSections)
      code_.push_back({start, start + LoadAt<uint64_t>(command, at + 40)});
  }
}

FunctionRange MachOFile::CodeAt(uint64_t address) const {
  for (const FunctionRange& section : code_) {
    if (address >= section.start && address < section.end) return section;
  }
  return {};
}

// Each is its distance from the one before, in ULEB128.
std::vector<uint64_t> MachOFile::ReadFunctionStarts() const {
  std::vector<uint64_t> starts;
  uint64_t address = 0;
  unsigned shift = 0;
  for (const char byte : Find(function_starts_).Read(0, function_starts_.size)) {
    if ((byte == 0 && shift == 0) || shift > 28) break;
    address += static_cast<uint64_t>(byte & 0x7f) << shift;
    shift = (byte & 0x80) != 0 ? shift + 7 : 0;
    if (shift == 0 && CodeAt(address).end != 0) starts.push_back(address);
  }
  return starts;
}

std::vector<MachOFile::Label> MachOFile::ReadLabels() const {
  constexpr uint8_t kDebugBits = 0xe0;
  constexpr uint8_t kInSection = 0x0e;
  const std::string table = Find(symbols_).Read(0, symbols_.size);
  std::vector<Label> labels;
  for (size_t at = 0; at + kNlistSize <= table.size(); at += kNlistSize) {
    const auto type = LoadAt<uint8_t>(table, at + 4);
    const uint64_t address = LoadAt<uint64_t>(table, at + 8) - base_;
    if ((type & (kDebugBits | kInSection)) == kInSection && CodeAt(address).end != 0)
      labels.push_back({address, LoadAt<uint32_t>(table, at), (type & 1) != 0});
  }
  std::sort(labels.begin(), labels.end(),
            [](const Label& a, const Label& b) { return a.address < b.address; });
  return labels;
}

std::string MachOFile::NameOf(const Label& label) const {
  const std::string bytes = Find(strings_).Read(label.name, 4096);
  const std::string_view name = TextAt(bytes, 0);
  // The shared cache blanks the names of local functions. Compilers put _ before every name.
  if (name == "<redacted>" || name.starts_with("ltmp")) return {};
  return std::string(name.substr(name.starts_with('_') ? 1 : 0));
}

}  // namespace isoprof
