// The container of a PDB: numbered streams, each scattered over the file's blocks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/binary_bytes.h"

namespace isoprof {

class MsfFile {
 public:
  static std::optional<MsfFile> Open(const BinaryBytes& bytes);

  // Empty if there is no such stream, or if it is cut short.
  std::string ReadStream(uint32_t index) const;
  // Of one stream, and of all together in a file where no two share a block.
  uint64_t size_limit() const { return std::min(bytes_.size(), kMaxSectionSize); }

 private:
  struct Stream {
    uint32_t size;
    uint64_t blocks;  // where in the directory its list of blocks starts
  };

  MsfFile(BinaryBytes bytes, uint32_t block_size)
      : bytes_(std::move(bytes)), block_size_(block_size) {}
  uint64_t ListSize(uint64_t size) const { return 4 * ((size + block_size_ - 1) / block_size_); }
  std::string Gather(std::string_view blocks, uint64_t size) const;

  BinaryBytes bytes_;
  uint64_t block_size_;
  std::string directory_;
  std::vector<Stream> streams_;
};

}  // namespace isoprof
