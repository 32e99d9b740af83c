// The names and lines in a PDB, the debug file of Microsoft's and LLVM's linkers. Each object
// file's part is read on first use. It belongs to one thread.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/binary.h"
#include "symbols/pe/msf_file.h"
#include "symbols/pe/pdb_unit.h"
#include "symbols/pe/pe_file.h"
#include "symbols/range_index.h"

namespace isoprof {

class PdbFile {
 public:
  // Looks beside the binary at `path`, and then where the linker wrote it. Null unless one of
  // those is from the same link as `file`.
  static std::unique_ptr<PdbFile> Locate(const PeFile& file, const std::string& path,
                                         const FileOpener& opener);

  std::optional<NamedFrame> FindProcedure(uint64_t address);

  // The linker's own symbols: all that a stripped PDB has. They point into `storage`.
  std::vector<Symbol> ReadPublics(std::string& storage) const;

 private:
  struct Unit {
    uint16_t stream;
    uint32_t symbols_size;
    uint64_t lines_offset;
    uint32_t lines_size;
    std::unique_ptr<PdbUnit> loaded;
  };

  PdbFile(const PeFile& file, MsfFile streams) : file_(file), streams_(std::move(streams)) {}
  bool ReadIndex(const CodeView& wanted);
  void ReadUnits(std::string_view list);
  void ReadContributions(std::string_view list);

  const PeFile& file_;
  MsfFile streams_;
  uint16_t publics_stream_ = 0;
  std::string strings_;
  std::vector<Unit> units_;
  RangeIndex unit_of_address_;
  uint64_t loaded_size_ = 0;
};

}  // namespace isoprof
