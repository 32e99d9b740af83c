// The load commands of a 64-bit Mach-O file. Addresses count from its header, which starts the
// segment that holds the code. It does not change once it is open, so any thread may use it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/arch.h"
#include "symbols/binary_bytes.h"
#include "symbols/symbol_table.h"

namespace isoprof {

class MachOFile {
 public:
  enum class Layout { kOnDisk, kLoaded };

  struct Label {
    uint64_t address;
    uint32_t name;  // for NameOf()
    bool external;
  };

  // Of a fat file it takes the part for `preferred`, or else the first.
  static Result<MachOFile> Open(const BinaryBytes& whole, const std::string& name, Layout layout,
                                Arch preferred);

  Arch arch() const { return arch_; }
  const std::string& uuid() const { return uuid_; }  // in hex
  // The section of code around `address`; empty if there is none.
  FunctionRange CodeAt(uint64_t address) const;

  // Both are sorted, and lie in code.
  std::vector<uint64_t> ReadFunctionStarts() const;
  std::vector<Label> ReadLabels() const;
  // Names are read one by one, since the system's libraries share one vast table of them.
  std::string NameOf(const Label& label) const;

 private:
  struct Table {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  explicit MachOFile(BinaryBytes bytes) : bytes_(std::move(bytes)) {}
  void ReadSegment(std::string_view command, Layout layout);
  BinaryBytes Find(Table table) const { return bytes_.Slice(table.offset + shift_, table.size); }

  BinaryBytes bytes_;
  Arch arch_ = Arch::kUnknown;
  std::string uuid_;
  uint64_t base_ = 0;   // the address that the linker gave the header
  uint64_t shift_ = 0;  // from a table's offset in the file to where it lies in bytes_
  std::vector<FunctionRange> code_;
  Table symbols_;
  Table strings_;
  Table function_starts_;
};

}  // namespace isoprof
