#include "export/page/page_columns.h"

#include <algorithm>
#include <bit>
#include <string>

namespace isoprof {

void ColumnWriter::Add(std::initializer_list<uint64_t> row) {
  constexpr size_t kRowsOfBlock = 65536;
  columns_.resize(row.size());
  for (size_t at = 0; at < row.size(); ++at) columns_[at].push_back(row.begin()[at]);
  if (columns_.front().size() == kRowsOfBlock) WriteBlock();
}

void ColumnWriter::WriteBlock() {
  const size_t rows = columns_.empty() ? 0 : columns_.front().size();
  for (int byte = 0; byte < 4; ++byte) out_.Next() += static_cast<char>(rows >> 8 * byte);
  for (const std::vector<uint64_t>& column : columns_) {
    const int bytes = static_cast<int>(std::bit_width(std::ranges::max(column)) + 7) / 8;
    std::string& text = out_.Next();
    text += static_cast<char>(bytes);
    text.resize(text.size() + rows * bytes);
    char* next = text.data() + text.size() - rows * bytes;
    for (int byte = 0; byte < bytes; ++byte) {
      for (const uint64_t value : column) *next++ = static_cast<char>(value >> 8 * byte);
    }
  }
  columns_.clear();
}

}  // namespace isoprof
