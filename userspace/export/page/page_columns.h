// Writes rows of whole numbers in the form that web/columns.js reads.
//
// A run of rows comes in blocks of 65,536, and ends with a block that has fewer, or none. A block
// is its number of rows in four bytes, the lowest first, and then, if it has rows, one column after
// another. A column is a byte that says how many bytes its largest number needs, and then the
// lowest byte of every number, the next byte of every number, and so on. Bytes that are alike then
// lie together, so they pack well, and a browser reads them with no test for each.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "export/shared/buffered_output.h"

namespace isoprof {

class ColumnWriter {
 public:
  // `out` must outlive this.
  explicit ColumnWriter(BufferedOutput& out) : out_(out) {}

  // Every row must have as many numbers.
  void Add(std::initializer_list<uint64_t> row);
  // The rows of the next run may have another length.
  void EndRun() { WriteBlock(); }

 private:
  void WriteBlock();

  BufferedOutput& out_;
  std::vector<std::vector<uint64_t>> columns_;
};

}  // namespace isoprof
