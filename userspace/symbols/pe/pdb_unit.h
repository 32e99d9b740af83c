// The procedures and lines of one object file in a PDB.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/binary.h"
#include "symbols/pe/pe_file.h"
#include "symbols/symbol_table.h"

namespace isoprof {

// Calls visit(kind, fields) for each CodeView symbol record.
template <typename Visit>
void ForEachSymbolRecord(std::string_view records, Visit visit) {
  for (uint64_t at = 0; at + 4 <= records.size();) {
    const uint64_t size = LoadAt<uint16_t>(records, at);
    if (size < 2) return;
    visit(LoadAt<uint16_t>(records, at + 2), BytesAt(records, at + 4, size - 2));
    at += size + 2;
  }
}

class PdbUnit {
 public:
  PdbUnit(const PeFile& file, std::string_view symbols, std::string_view lines);
  PdbUnit(const PdbUnit&) = delete;
  PdbUnit& operator=(const PdbUnit&) = delete;

  // `strings` is the PDB's table of file names.
  std::optional<NamedFrame> Find(uint64_t address, std::string_view strings) const;

 private:
  struct Line {
    uint64_t address;
    uint32_t number;
    uint32_t file;  // an offset in files_
  };

  void ReadLines(const PeFile& file, std::string_view table);
  const Line* LineAt(uint64_t address, uint64_t procedure) const;

  std::string records_;
  SymbolTable procedures_;  // points into records_
  std::vector<Line> lines_;
  std::string files_;
};

}  // namespace isoprof
