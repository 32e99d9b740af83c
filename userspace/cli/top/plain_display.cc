#include <cerrno>
#include <cstdio>

#include "cli/top/display.h"
#include "cli/top/sheet.h"
#include "compat/terminal.h"

namespace isoprof {
namespace {

class PlainDisplay final : public Display {
 public:
  explicit PlainDisplay(const TopArguments& arguments) : arguments_(arguments) {}

  Status Run(Feed& feed) override {
    for (Feed::News news; !news.is_last;) {
      news = feed.Take(std::chrono::seconds(1));
      if (!news.window) continue;
      ISOPROF_ASSIGN(const std::string text, PlainText(*news.window, arguments_));
      if (WriteText(stdout, text + "\n")) continue;
      // A reader that has left, as `head` does, is no failure.
      return errno == EPIPE ? Status() : SystemError("cannot write to stdout", errno);
    }
    return {};
  }

 private:
  const TopArguments& arguments_;
};

}  // namespace

Result<std::string> PlainText(const RecordSource& window, const TopArguments& arguments) {
  const size_t width = TerminalColumns(stdout);
  std::vector<GroupBy> tables = {GroupBy::kFunction, GroupBy::kIsolate, GroupBy::kProcess};
  if (arguments.by) tables = {*arguments.by};
  std::string text;
  for (const GroupBy by : tables) {
    ISOPROF_ASSIGN(const Sheet sheet, MakeSheet(window, {.by = by}));
    if (text.empty()) {
      for (const std::string& line : sheet.heading) text += Wrap("", line, width);
    }
    const size_t count =
        arguments.limit == 0 ? sheet.rows.size() : std::min(arguments.limit, sheet.rows.size());
    if (count != 0) text += "\n" + TableOf(sheet, 0, count, width);
  }
  return text;
}

std::unique_ptr<Display> MakePlainDisplay(const TopArguments& arguments) {
  return std::make_unique<PlainDisplay>(arguments);
}

}  // namespace isoprof
