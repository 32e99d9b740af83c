// One libelf handle on an untrusted file or image. It belongs to one thread. Whatever reads the
// file throws std::bad_alloc if memory runs out, and the object can then still be destroyed.
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/arch.h"
#include "symbols/binary_bytes.h"

namespace isoprof {

struct Section {
  std::string name;
  Elf_Scn* handle = nullptr;
  GElf_Shdr header{};
  bool has_old_compression = false;  // its name in the file starts with .zdebug

  bool Contains(uint64_t address) const { return address - header.sh_addr < header.sh_size; }
};

class ElfFile {
 public:
  static Result<std::unique_ptr<ElfFile>> Open(const BinaryBytes& bytes, const std::string& name);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  const BinaryBytes& bytes() const { return bytes_; }
  Elf* elf() const { return elf_; }
  const GElf_Ehdr& header() const { return header_; }
  const std::vector<GElf_Phdr>& segments() const { return segments_; }
  const std::vector<Section>& sections() const { return sections_; }  // by section index
  const std::vector<const Section*>& stub_sections() const { return stub_sections_; }  // the PLTs
  Arch arch() const;
  std::string BuildId() const;

  // Null unless the section has contents in this file.
  const Section* FindSection(std::string_view name) const;
  const GElf_Phdr* FindSegment(uint32_t type) const;

  // These give fewer bytes where the file or segment ends, and none past kMaxSectionSize.
  std::string Read(uint64_t offset, uint64_t size) const { return bytes_.Read(offset, size); }
  std::string Read(const Section& section) const;
  std::string ReadAddress(uint64_t address, uint64_t size) const;
  // The value of an entry of the dynamic segment, or 0.
  uint64_t DynamicValue(int64_t tag) const;

  // The bytes of a section, decompressed, which live as long as this object. They are empty if the
  // section is absent or damaged.
  std::string_view Contents(std::string_view name);
  // libdw's table of .debug_frame, or null. Call it once. The table lives as long as this object.
  Dwarf_CFI* OpenDebugFrame();

 private:
  explicit ElfFile(BinaryBytes bytes) : bytes_(std::move(bytes)) {}
  Status ReadHeaders(const std::string& name);

  BinaryBytes bytes_;
  std::string image_;  // libelf's own copy, where there is no file
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
  GElf_Ehdr header_{};
  std::vector<GElf_Phdr> segments_;
  std::vector<Section> sections_;
  std::vector<const Section*> stub_sections_;
};

}  // namespace isoprof
