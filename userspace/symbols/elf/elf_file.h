// One libelf handle on an untrusted file or image. It belongs to one thread.
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include <cstdint>
#include <initializer_list>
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

  bool Contains(uint64_t address) const { return address - header.sh_addr < header.sh_size; }
};

class ElfFile {
 public:
  static Result<std::unique_ptr<ElfFile>> Open(const BinaryBytes& bytes, const std::string& name);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  Elf* elf() const { return elf_; }
  const GElf_Ehdr& header() const { return header_; }
  const std::vector<GElf_Phdr>& segments() const { return segments_; }
  const std::vector<Section>& sections() const { return sections_; }  // by section index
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

  // libdw reads and decompresses every debug section that it sees, so it is shown only `wanted`.
  // Call it once. The handle lives as long as this object, and is null on failure.
  Dwarf* OpenDwarf(std::initializer_list<std::string_view> wanted);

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
};

}  // namespace isoprof
