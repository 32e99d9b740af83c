// Lays text out in aligned columns that fit a terminal. Widths count terminal cells, not bytes,
// and a width of 0 means that there is no terminal, so nothing is cut.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace isoprof {

// Of valid UTF-8.
size_t DisplayWidth(std::string_view text);

// Breaks at spaces. Lines after the first are indented to follow `label`.
std::string Wrap(std::string_view label, std::string_view text, size_t width);

// The same after a blank line, as under a table.
std::string Remark(std::string_view text, size_t width);

// When room is short, text loses its end, a path its first folders, and a function its template
// arguments and then its outer scopes. Numbers are never cut.
enum class ColumnKind : uint8_t { kNumber, kText, kPath, kFunction };

// Of valid UTF-8.
std::string Cut(std::string text, size_t width, ColumnKind kind);

struct Column {
  std::string title;
  ColumnKind kind = ColumnKind::kNumber;
  bool is_extra = false;  // left out, the last first, while the names have too little room
};

// Cells may hold any bytes, and a row may end early. A column of empty cells is left out.
using Cells = std::vector<std::string>;
std::string LayOutTable(const std::vector<Column>& columns, std::vector<Cells> rows, size_t width);

}  // namespace isoprof
