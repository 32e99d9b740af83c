#include "symbols/elf/plt.h"

#include <algorithm>

#include "symbols/range_index.h"

namespace isoprof {
namespace {

constexpr uint64_t kStubSize = 16;
constexpr uint64_t kRiscHeaderSize = 32;

constexpr std::string_view kJumpIndirect = "\xff\x25";
constexpr std::string_view kPushIndirect = "\xff\x35";

struct Instruction {
  std::string_view opcode;
  size_t size;
  bool pushes;
};

// All that x86-64 linkers put before a stub's last jump.
constexpr Instruction kInstructions[] = {
    {"\xf3\x0f\x1e\xfa", 4, false},  // endbr64
    {"\xf2", 1, false},              // the bnd prefix
    {"\x41\xbb", 6, false},          // mov $index, %r11d
    {"\x41\x53", 2, true},           // push %r11
    {"\x68", 5, true},               // push $index
    {kPushIndirect, 6, true},
    {kJumpIndirect, 6, false},
};

const Instruction* Decode(std::string_view code, size_t offset) {
  for (const Instruction& instruction : kInstructions) {
    if (offset < code.size() && code.substr(offset).starts_with(instruction.opcode)) {
      return &instruction;
    }
  }
  return nullptr;
}

// How many words lie on top of the return address.
int WordsPushed(std::string_view code, size_t position) {
  int words = 0;
  for (size_t offset = 0; const Instruction* instruction = Decode(code, offset);) {
    // A header that starts by pushing the module was entered with the index already pushed.
    if (instruction->opcode == kPushIndirect && words == 0) ++words;
    if (offset + instruction->size > position) break;
    offset += instruction->size;
    if (instruction->pushes) ++words;
  }
  return words;
}

std::optional<uint64_t> X86Slot(const ElfFile& file, const Section& plt, uint64_t address) {
  // Stubs that are never bound lazily can be half the size.
  for (const uint64_t size : {kStubSize / 2, kStubSize}) {
    const uint64_t start = address - (address - plt.header.sh_addr) % size;
    const std::string code = file.ReadAddress(start, size);
    for (size_t offset = 0; const Instruction* instruction = Decode(code, offset);) {
      offset += instruction->size;
      if (instruction->pushes || offset > code.size()) break;
      if (instruction->opcode == kJumpIndirect) {
        return start + offset + LoadAt<int32_t>(code, offset - 4);
      }
    }
  }
  return std::nullopt;
}

// Looks back for the pair of instructions that loads the slot.
std::optional<uint64_t> RiscSlot(const ElfFile& file, const Section& plt, uint64_t address) {
  constexpr uint64_t kLongestStub = 24;
  for (uint64_t pc = address & ~uint64_t{3}; plt.Contains(pc) && address - pc < kLongestStub;
       pc -= 4) {
    const std::string code = file.ReadAddress(pc, 8);
    const auto high = LoadAt<uint32_t>(code, 0);
    const auto low = LoadAt<uint32_t>(code, 4);
    if (file.arch() == Arch::kArm64 && (high & 0x9f00001f) == 0x90000010) {  // adrp x16; ldr x17
      const uint32_t pages = ((high >> 3) & 0x1ffffc) | ((high >> 29) & 3);
      const int64_t distance = int64_t{static_cast<int32_t>(pages << 11)} * 2;
      return (pc & ~uint64_t{0xfff}) + distance + uint64_t{(low >> 10) & 0xfff} * 8;
    }
    if (file.arch() == Arch::kRiscv64 && (high & 0xfff) == 0xe17) {  // auipc t3; ld t3
      return pc + static_cast<int32_t>(high & 0xfffff000) + (static_cast<int32_t>(low) >> 20);
    }
  }
  return std::nullopt;
}

}  // namespace

const Section* FindPlt(const ElfFile& file, uint64_t address) {
  if (file.arch() == Arch::kUnknown) return nullptr;
  for (const Section* section : file.stub_sections()) {
    if (section->Contains(address)) return section;
  }
  return nullptr;
}

std::optional<FrameRule> PltRule(const ElfFile& file, uint64_t address) {
  const Section* plt = FindPlt(file, address);
  if (plt == nullptr) return std::nullopt;
  const ArchRegisters registers = RegistersOf(file.arch());
  FrameRule rule{.cfa_register = registers.sp, .return_address = registers.return_address};
  const uint64_t offset = address - plt->header.sh_addr;
  if (file.arch() == Arch::kX86_64) {
    const uint64_t position = offset % kStubSize;
    rule.cfa_offset =
        8 + 8 * WordsPushed(file.ReadAddress(address - position, kStubSize), position);
    rule.registers.push_back({.reg = registers.return_address, .offset = -8});
  } else if (file.arch() == Arch::kArm64 && offset < kRiscHeaderSize) {
    // The header pushes two registers, and leaves the link register as it was.
    constexpr uint32_t kPushPair = 0xa9bf7bf0;  // stp x16, x30, [sp, #-16]!
    const std::string done = file.ReadAddress(plt->header.sh_addr, offset);
    if (LoadAt<uint32_t>(done, 0) == kPushPair || LoadAt<uint32_t>(done, 4) == kPushPair) {
      rule.cfa_offset = 16;
    }
  }
  return rule;
}

std::optional<uint64_t> PltSlot(const ElfFile& file, const Section& plt, uint64_t address) {
  return file.arch() == Arch::kX86_64 ? X86Slot(file, plt, address) : RiscSlot(file, plt, address);
}

SlotTargets::SlotTargets(const ElfFile& file) : file_(file) {
  constexpr uint64_t kRelocationBytes = 2048 * sizeof(Elf64_Rela);
  // Most of a large library's relocations are for its data, and only those of slots are kept.
  RangeIndex slots;
  for (const Section& section : file.sections()) {
    if (!section.name.starts_with(".got") && !section.name.starts_with(".igot")) continue;
    slots.Add(section.header.sh_addr, section.header.sh_addr + section.header.sh_size, 0);
  }
  slots.Seal();
  for (const Section& section : file.sections()) {
    const GElf_Shdr& header = section.header;
    if (header.sh_type != SHT_RELA || (header.sh_flags & SHF_ALLOC) == 0) continue;
    for (uint64_t done = 0; done < header.sh_size; done += kRelocationBytes) {
      const std::string bytes =
          file.Read(header.sh_offset + done, std::min(header.sh_size - done, kRelocationBytes));
      if (bytes.empty()) break;
      for (size_t offset = 0; offset < bytes.size(); offset += sizeof(Elf64_Rela)) {
        const auto relocation = LoadAt<Elf64_Rela>(bytes, offset);
        if (!slots.Find(relocation.r_offset)) continue;
        targets_[relocation.r_offset] = {header.sh_link,
                                         static_cast<uint32_t>(ELF64_R_SYM(relocation.r_info)),
                                         static_cast<uint64_t>(relocation.r_addend)};
      }
    }
  }
}

std::string SlotTargets::Find(uint64_t slot, const FunctionSymbols& symbols) const {
  const auto found = targets_.find(slot);
  if (found == targets_.end()) return {};
  const Target& target = found->second;
  if (target.symbol == 0) {  // An indirect function of this module: the addend is its resolver.
    const FunctionSymbols::Entry* resolver = symbols.Find(target.addend);
    return resolver != nullptr ? symbols.NameOf(*resolver) : "";
  }
  if (target.table >= file_.sections().size()) return {};
  const GElf_Shdr& table = file_.sections()[target.table].header;
  const auto symbol = LoadAt<Elf64_Sym>(
      file_.Read(table.sh_offset + target.symbol * sizeof(Elf64_Sym), sizeof(Elf64_Sym)), 0);
  if (table.sh_link >= file_.sections().size()) return {};
  // libelf would load the whole table of names, which has megabytes in a large C++ program.
  constexpr uint64_t kLongestName = 16 << 10;
  const GElf_Shdr& names = file_.sections()[table.sh_link].header;
  if (symbol.st_name >= names.sh_size) return {};
  for (uint64_t size = 256; size <= kLongestName; size *= 4) {
    const std::string bytes = file_.Read(names.sh_offset + symbol.st_name,
                                         std::min(names.sh_size - symbol.st_name, size));
    if (const size_t end = bytes.find('\0'); end != std::string::npos) return bytes.substr(0, end);
  }
  return {};
}

}  // namespace isoprof
