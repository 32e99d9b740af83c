#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "symbols/elf/elfutils_call.h"

namespace isoprof {
namespace {

constexpr uint64_t kMaxDynamicSize = 64 << 10;
constexpr size_t kMaxSectionName = 64;

// Changes only libelf's copy of the header.
void Hide(Section& section) {
  section.header.sh_type = SHT_NOBITS;
  gelf_update_shdr(section.handle, &section.header);
}

// Before SHF_COMPRESSED, a compressed section had a z in its name, and began with "ZLIB" and its
// size in eight bytes, the highest first.
void AdoptOldCompression(const ElfFile& file, Section& section) {
  section.name.erase(1, 1);
  section.has_old_compression = true;
  uint64_t size = 0;
  for (const char byte : file.Read(section.header.sh_offset + 4, 8))
    size = size << 8 | static_cast<uint8_t>(byte);
  if (size > kMaxSectionSize) Hide(section);
}

__attribute__((noreturn)) void ThrowBadAlloc() { throw std::bad_alloc(); }

// libelf allocates for each section at once, and no linked program needs the extended count.
template <typename Header>
bool HasExtendedCount(std::string_view bytes) {
  const auto header = LoadAt<Header>(bytes, 0);
  return header.e_shnum == 0 && header.e_shoff != 0;
}

}  // namespace

Result<std::unique_ptr<ElfFile>> ElfFile::Open(const BinaryBytes& bytes, const std::string& name) {
  std::unique_ptr<ElfFile> result(new ElfFile(bytes));
  ISOPROF_TRY(result->ReadHeaders(name));
  return result;
}

ElfFile::~ElfFile() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

Status ElfFile::ReadHeaders(const std::string& name) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  const auto refuse = [&](const std::string& why) { return Unreadable(name, why); };
  const std::string start = Read(0, sizeof(Elf64_Ehdr));
  if (!start.starts_with(ELFMAG)) return refuse("it is not an ELF file");
  if (LoadAt<char>(start, EI_CLASS) == ELFCLASS64 ? HasExtendedCount<Elf64_Ehdr>(start)
                                                  : HasExtendedCount<Elf32_Ehdr>(start)) {
    return refuse("it has more than 65,279 sections");
  }
  if (bytes_.file() == nullptr) image_ = Read(0, bytes_.size());
  elf_ = bytes_.file() ? CallElfutils(elf_begin, static_cast<int>(bytes_.file()->handle()),
                                      ELF_C_READ, nullptr)
                       : CallElfutils(elf_memory, image_.data(), image_.size());
  if (gelf_getehdr(elf_, &header_) == nullptr) return refuse("its ELF header is damaged");
  if (header_.e_phnum == PN_XNUM) return refuse("it has more than 65,534 segments");

  GElf_Phdr segment;
  segments_.reserve(header_.e_phnum);
  sections_.reserve(header_.e_shnum);
  for (int i = 0; i < header_.e_phnum && CallElfutils(gelf_getphdr, elf_, i, &segment) != nullptr;
       ++i) {
    segments_.push_back(segment);
  }
  for (size_t i = 0; Elf_Scn* handle = CallElfutils(elf_getscn, elf_, i); ++i) {
    Section section{.handle = handle};
    if (CallElfutils(gelf_getshdr, handle, &section.header) == nullptr) break;
    uint64_t size = section.header.sh_size;
    if ((section.header.sh_flags & SHF_COMPRESSED) != 0) {
      const std::string prefix = Read(section.header.sh_offset, sizeof(Elf64_Chdr));
      size = std::max<uint64_t>(size, header_.e_ident[EI_CLASS] == ELFCLASS64
                                          ? LoadAt<Elf64_Chdr>(prefix, 0).ch_size
                                          : LoadAt<Elf32_Chdr>(prefix, 0).ch_size);
    }
    if (size > kMaxSectionSize) Hide(section);
    sections_.push_back(section);
  }
  size_t names = 0;
  CallElfutils(elf_getshdrstrndx, elf_, &names);
  for (Section& section : sections_) {
    if (const char* text = CallElfutils(elf_strptr, elf_, names, section.header.sh_name)) {
      section.name.assign(text, strnlen(text, kMaxSectionName));
    }
    if (section.name.starts_with(".zdebug_")) AdoptOldCompression(*this, section);
    if (section.name.starts_with(".plt") || section.name == ".iplt") {
      stub_sections_.push_back(&section);
    }
  }
  return {};
}

Arch ElfFile::arch() const {
  if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB) {
    return Arch::kUnknown;
  }
  switch (header_.e_machine) {
    case EM_X86_64:
      return Arch::kX86_64;
    case EM_AARCH64:
      return Arch::kArm64;
    case EM_RISCV:
      return Arch::kRiscv64;
    default:
      return Arch::kUnknown;
  }
}

std::string ElfFile::BuildId() const {
  constexpr ssize_t kMaxSize = 64;
  const void* bytes = nullptr;
  const ssize_t size = CallElfutils(dwelf_elf_gnu_build_id, elf_, &bytes);
  // libdw passes over a note that it cannot load, and then says that there is no id.
  if (size == 0 && errno == ENOMEM) throw std::bad_alloc();
  if (size <= 0 || size > kMaxSize) return {};
  return Hex({static_cast<const char*>(bytes), static_cast<size_t>(size)});
}

const Section* ElfFile::FindSection(std::string_view name) const {
  for (const Section& section : sections_) {
    if (section.name == name && section.header.sh_type != SHT_NOBITS) return &section;
  }
  return nullptr;
}

const GElf_Phdr* ElfFile::FindSegment(uint32_t type) const {
  for (const GElf_Phdr& segment : segments_) {
    if (segment.p_type == type) return &segment;
  }
  return nullptr;
}

std::string ElfFile::Read(const Section& section) const {
  return Read(section.header.sh_offset, section.header.sh_size);
}

std::string ElfFile::ReadAddress(uint64_t address, uint64_t size) const {
  for (const GElf_Phdr& segment : segments_) {
    const uint64_t offset = address - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && offset < segment.p_filesz) {
      return Read(segment.p_offset + offset, std::min(size, segment.p_filesz - offset));
    }
  }
  return {};
}

uint64_t ElfFile::DynamicValue(int64_t tag) const {
  const GElf_Phdr* dynamic = FindSegment(PT_DYNAMIC);
  if (dynamic == nullptr || arch() == Arch::kUnknown) return 0;
  const std::string bytes = Read(dynamic->p_offset, std::min(dynamic->p_filesz, kMaxDynamicSize));
  for (size_t offset = 0;; offset += sizeof(Elf64_Dyn)) {
    const auto entry = LoadAt<Elf64_Dyn>(bytes, offset);
    if (entry.d_tag == DT_NULL) return 0;
    if (entry.d_tag == tag) return entry.d_un.d_val;
  }
}

std::string_view ElfFile::Contents(std::string_view name) {
  const Section* section = FindSection(name);
  if (section == nullptr) return {};
  GElf_Shdr now;  // libelf clears the flag when it has decompressed the section.
  if (gelf_getshdr(section->handle, &now) == nullptr) return {};
  if ((now.sh_flags & SHF_COMPRESSED) != 0 &&
      CallElfutils(elf_compress, section->handle, 0, 0) < 0) {
    return {};
  }
  const bool is_as_stored = now.sh_size == section->header.sh_size;
  if (section->has_old_compression && is_as_stored &&
      CallElfutils(elf_compress_gnu, section->handle, 0, 0) < 0) {
    return {};
  }
  const Elf_Data* data = CallElfutils(elf_getdata, section->handle, nullptr);
  if (data == nullptr || data->d_buf == nullptr || data->d_size > kMaxSectionSize) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

Dwarf_CFI* ElfFile::OpenDebugFrame() {
  constexpr std::string_view kName = ".debug_frame";
  if (Contents(kName).empty()) return nullptr;
  // libdw would read every other debug section too. It knows them by name, so the names go.
  for (Section& section : sections_) {
    if (section.name == kName || section.name.find("debug_") == std::string::npos) continue;
    section.header.sh_name = 0;
    Hide(section);
  }
  dwarf_ = CallElfutils(dwarf_begin_elf, elf_, DWARF_C_READ, nullptr);
  if (dwarf_ == nullptr) return nullptr;
  // libdw's own handler exits. The table is all that it takes from its pool, and it holds no lock
  // when it calls the handler, so dwarf_end() is safe after the exception.
  dwarf_new_oom_handler(dwarf_, ThrowBadAlloc);
  return dwarf_getcfi(dwarf_);
}

}  // namespace isoprof
