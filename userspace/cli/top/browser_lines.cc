// The lines of the screen.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/text.h"
#include "cli/top/browser.h"

namespace isoprof {
namespace {

constexpr const char* kKeyHelp[] = {
    "Up, Down      choose a row; also k, j, PgUp, PgDn, Home and End",
    "Enter, Right  go into it: a function's lines and callees, or an owner's functions",
    "c             show the callers of a function; Enter then goes further up",
    "Left, Esc     go back",
    "1 to 6, Tab   by function, isolate, process, thread, cgroup or title",
    "/             keep the rows with this text, or with this /pattern/",
    "o             order functions by self or by total time",
    "n             show or hide the native frames under scripts",
    "p, Space      pause or go on; sampling goes on meanwhile",
    "s             save what is shown as a recording",
    "q, Ctrl-C     quit",
};

}  // namespace

std::string Browser::PathText() const {
  const Question& question = path_.back().question;
  std::string text;
  for (const Step& each : std::span(path_).subspan(1)) {
    const std::optional<Neighbours> which = each.question.neighbours;
    text += fmt::format("{}{}{}", text.empty() ? "" : " > ",
                        which == Neighbours::kCallers ? "callers of " : "", each.name);
  }
  if (!question.neighbours) {
    text += fmt::format("{}by {}", text.empty() ? "" : " > ", GroupByName(question.by));
    if (question.by == GroupBy::kFunction && question.sort == SortBy::kTotal)
      text += ", total time";
  }
  if (question.shows_all_frames) text += ", all frames";
  if (!question.search.empty()) text += ", filter '" + question.search + "'";
  return text;
}

std::string Browser::FooterText() const {
  if (is_typing_) return "filter: " + path_.back().question.search + "_";
  if (shows_help_) return "Any key goes back.";
  if (!message_.empty()) return message_;
  return "q quit  ? help  Enter in  Esc back  c callers  Tab by  / filter  p pause  s save";
}

std::vector<Browser::Line> Browser::Lines(size_t width, size_t height) {
  using enum Line::Look;
  std::vector<Line> lines;
  const auto add = [&](std::string_view text, Line::Look look) {
    lines.push_back({Cut(Printable(text), width, ColumnKind::kText), look});
  };
  for (const std::string& text : sheet_.heading)
    add((is_paused_ && lines.empty() ? "PAUSED  " : "") + text, kPlain);
  // Of a long path, the end matters.
  std::string path = Printable(PathText());
  while (DisplayWidth(path) > width && path.find(" > ", 4) != path.npos)
    path = "..." + path.substr(path.find(" > ", 4));
  add(path, kBold);

  if (shows_help_) {
    for (const char* text : kKeyHelp) add(text, kPlain);
  } else if (sheet_.rows.empty()) {
    add(sheet_.why_empty, kPlain);
  } else {
    page_ = std::max(height, lines.size() + 3) - lines.size() - 2;
    const size_t chosen = ChosenRow();
    const size_t count = std::min(page_, sheet_.rows.size());
    size_t& top = step().top;
    top = std::min({std::max(top + count, chosen + 1) - count, chosen, sheet_.rows.size() - count});
    std::istringstream table(TableOf(sheet_, top, count, width));
    size_t at = 0;
    for (std::string text; std::getline(table, text); ++at)
      add(text, at == 0 ? kBold : top + at - 1 == chosen ? kChosen : kPlain);
  }
  lines.resize(std::max<size_t>(height, 1) - 1);
  add(FooterText(), kBold);
  return lines;
}

}  // namespace isoprof
