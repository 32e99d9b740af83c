#include "report/table.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace isoprof {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kNarrowestText = 8;
// Without a terminal, a longer cell is whole, and pushes the rest of its own row aside.
constexpr size_t kWidestPadding = 60;
constexpr std::string_view kEllipsis = "…";

struct CodeRange {
  char32_t first;
  char32_t last;
  size_t width;
};
// Combining marks, and the main blocks of East Asian scripts and emoji.
constexpr CodeRange kUnusualWidths[] = {
    {0x300, 0x36f, 0},   {0x1100, 0x115f, 2}, {0x200b, 0x200d, 0},   {0x2e80, 0xa4cf, 2},
    {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2}, {0xfe00, 0xfe0f, 0},   {0xfe30, 0xfe6f, 2},
    {0xff00, 0xff60, 2}, {0xffe0, 0xffe6, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2}};

// Removes the first character of `text`, and returns its width.
size_t TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t size = lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  const std::string_view bytes = text.substr(0, size);
  text.remove_prefix(bytes.size());
  if (size == 1) return 1;
  char32_t code = lead & (0x7fU >> size);
  for (const char byte : bytes.substr(1)) code = code << 6 | (byte & 0x3f);
  for (const CodeRange& range : kUnusualWidths) {
    if (code >= range.first && code <= range.last) return range.width;
  }
  return 1;
}

// The lines of a tree stand before a function's name, and are never dropped.
size_t TreeLinesSize(std::string_view text) {
  constexpr std::string_view kPieces = "├└│ +0123456789";
  std::string_view rest = text;
  while (!rest.empty()) {
    std::string_view after = rest;
    TakeCharacter(after);
    if (kPieces.find(rest.substr(0, rest.size() - after.size())) == kPieces.npos) break;
    rest = after;
  }
  return text.size() - rest.size();
}

// Unchanged if the brackets do not pair up, as in operator<.
std::string WithoutTemplateArguments(std::string_view name) {
  std::string out;
  size_t depth = 0;
  for (const char c : name) {
    // Python has names such as <module> and f.<locals>.g.
    const bool may_open = depth > 0 || (!out.empty() && out.back() != '.' && out.back() != ' ');
    if (depth == 0) out += c;
    if (c == '<' && may_open) ++depth;
    if (c == '>' && depth > 0 && --depth == 0) out += c;
  }
  return depth == 0 ? out : std::string(name);
}

// Drops leading parts until the rest fits, or only the last is left.
std::string LastParts(std::string_view text, std::string_view separator, size_t width) {
  const auto ending = [&](size_t at) { return std::string(kEllipsis).append(text.substr(at)); };
  const size_t last = text.rfind(separator);
  if (DisplayWidth(text) <= width || last == text.npos) return std::string(text);
  size_t start = last;
  while (start > 0) {
    const size_t earlier = text.rfind(separator, start - 1);
    if (earlier == text.npos || DisplayWidth(ending(earlier)) > width) break;
    start = earlier;
  }
  return ending(start);
}

void DropExtras(const std::vector<Column>& columns, std::vector<size_t>& widths, size_t width) {
  constexpr size_t kRoomOfName = 18;
  size_t wanted = 0;
  for (size_t at = 0; at < columns.size(); ++at) {
    if (widths[at] == 0) continue;
    wanted += kGap + (columns[at].kind == ColumnKind::kNumber ? widths[at]
                                                              : std::min(widths[at], kRoomOfName));
  }
  for (size_t at = columns.size(); at-- > 0 && wanted > width + kGap;) {
    if (columns[at].is_extra && widths[at] > 0) wanted -= kGap + std::exchange(widths[at], 0);
  }
}

// Takes from the widest text, where functions and paths count for half.
void Narrow(const std::vector<Column>& columns, std::vector<size_t>& widths, size_t width) {
  size_t used = 0;
  for (size_t& each : widths) {
    each = std::min(each, std::max(width, kWidestPadding));
    if (each > 0) used += each + kGap;
  }
  for (; used > width + kGap; --used) {
    size_t* widest = nullptr;
    size_t most = 0;
    for (size_t at = 0; at < columns.size(); ++at) {
      if (columns[at].kind == ColumnKind::kNumber) continue;
      const size_t factor = columns[at].kind == ColumnKind::kText ? 2 : 1;
      if (widths[at] > kNarrowestText && widths[at] * factor > most) {
        most = widths[at] * factor;
        widest = &widths[at];
      }
    }
    if (!widest) return;
    --*widest;
  }
}

}  // namespace

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += TakeCharacter(text);
  return width;
}

std::string Cut(std::string text, size_t width, ColumnKind kind) {
  if (DisplayWidth(text) <= width) return text;
  if (kind == ColumnKind::kFunction) {
    const std::string lines = text.substr(0, TreeLinesSize(text));
    text = lines + LastParts(WithoutTemplateArguments(text.substr(lines.size())),
                             "::", width - std::min(width, DisplayWidth(lines)));
  }
  if (kind == ColumnKind::kPath) text = LastParts(text, "/", width);
  const size_t whole = DisplayWidth(text);
  if (whole <= width) return text;
  std::string_view rest = text;
  if (kind == ColumnKind::kPath) {
    for (size_t left = whole; left >= width;) left -= TakeCharacter(rest);
    return std::string(kEllipsis).append(rest);
  }
  size_t kept = 0;
  for (size_t used = TakeCharacter(rest); used < width; used += TakeCharacter(rest)) {
    kept = text.size() - rest.size();
  }
  return text.substr(0, kept).append(kEllipsis);
}

std::string Wrap(std::string_view label, std::string_view text, size_t width) {
  const std::string printable = Printable(text);
  std::string out(label);
  if (width == 0) return out + printable + "\n";
  size_t column = label.size();
  for (const std::string_view word : Split(printable, " ")) {
    if (column > label.size()) {
      const bool fits = ++column + DisplayWidth(word) <= width;
      out += fits ? " " : "\n" + std::string(label.size(), ' ');
      if (!fits) column = label.size();
    }
    out += word;
    column += DisplayWidth(word);
  }
  return out + "\n";
}

std::string Remark(std::string_view text, size_t width) { return "\n" + Wrap("", text, width); }

std::string LayOutTable(const std::vector<Column>& columns, std::vector<Cells> rows, size_t width) {
  std::vector<size_t> widths(columns.size());
  for (Cells& row : rows) {
    for (size_t at = 0; at < row.size(); ++at) {
      row[at] = Printable(row[at]);
      widths[at] = std::max(widths[at], DisplayWidth(row[at]));
    }
  }
  Cells titles;
  for (size_t at = 0; at < columns.size(); ++at) {
    titles.push_back(columns[at].title);
    if (widths[at] > 0) widths[at] = std::max(widths[at], DisplayWidth(titles.back()));
    if (width == 0) widths[at] = std::min(widths[at], kWidestPadding);
  }
  rows.insert(rows.begin(), std::move(titles));
  if (width > 0) {
    DropExtras(columns, widths, width);
    Narrow(columns, widths, width);
  }

  std::string out;
  for (const Cells& row : rows) {
    std::string line;
    for (size_t at = 0; at < row.size(); ++at) {
      if (widths[at] == 0) continue;
      const std::string cell = width > 0 ? Cut(row[at], widths[at], columns[at].kind) : row[at];
      const std::string padding(widths[at] - std::min(widths[at], DisplayWidth(cell)), ' ');
      line += columns[at].kind == ColumnKind::kNumber ? padding + cell : cell + padding;
      line.append(kGap, ' ');
    }
    out.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  }
  return out;
}

}  // namespace isoprof
