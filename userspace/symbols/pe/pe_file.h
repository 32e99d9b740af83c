// The headers of a PE file. Addresses are RVAs: they count from where the module is loaded.
// It does not change once it is open, so any thread may use it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/arch.h"
#include "symbols/binary_bytes.h"

namespace isoprof {

struct PeRange {
  uint32_t address = 0;
  uint32_t size = 0;

  bool Contains(uint64_t other) const { return other - address < size; }
  uint64_t end() const { return uint64_t{address} + size; }
};

struct PeSection {
  PeRange range;
  uint32_t file_offset = 0;
  uint32_t file_size = 0;
  bool executable = false;
};

// Names the PDB that was written with a binary.
struct CodeView {
  std::string guid;  // 16 bytes
  uint32_t age = 0;
  std::string path;  // on the machine that linked it; may be empty
};

class PeFile {
 public:
  enum class Table { kExports = 0, kFunctions = 3, kDebug = 6 };

  static Result<PeFile> Open(const BinaryBytes& bytes, const std::string& name);

  Arch arch() const { return arch_; }
  PeRange Find(Table table) const { return tables_[static_cast<size_t>(table)]; }
  std::optional<CodeView> ReadCodeView() const;

  // Both are null unless the section holds code. Sections are numbered from 1.
  const PeSection* CodeAt(uint64_t address) const;
  const PeSection* CodeSection(uint32_t number) const;

  // Gives fewer bytes where the section or the file ends.
  std::string Read(uint64_t address, uint64_t size) const;

  // The COFF symbols, and then the strings that they refer to.
  std::string ReadCoffSymbols() const;
  std::string ReadCoffStrings() const;

 private:
  explicit PeFile(BinaryBytes bytes) : bytes_(std::move(bytes)) {}
  const PeSection* SectionAt(uint64_t address) const;

  BinaryBytes bytes_;
  Arch arch_ = Arch::kUnknown;
  std::array<PeRange, 7> tables_;
  std::vector<PeSection> sections_;
  uint64_t symbols_offset_ = 0;
  uint64_t symbols_size_ = 0;
};

constexpr uint64_t kCoffSymbolSize = 18;

}  // namespace isoprof
