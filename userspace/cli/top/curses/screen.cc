// `top` on a terminal's screen.
#include <signal.h>
#include <unistd.h>

#include <atomic>
#include <clocale>
#include <cstdio>

#include "cli/shared/messages.h"
#include "cli/top/browser.h"
#include "cli/top/curses/terminal_guard.h"
#include "cli/top/display.h"
#include "compat/terminal.h"

// Its macros have names such as move, erase and lines.
#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h>
#undef lines
#undef columns

namespace isoprof {
namespace {

constexpr int Control(char letter) { return letter & 0x1f; }

int BrowserKeyOf(int key) {
  static constexpr std::pair<int, int> kKeys[] = {
      {KEY_UP, Browser::kUp},          {KEY_DOWN, Browser::kDown},
      {KEY_PPAGE, Browser::kPageUp},   {KEY_NPAGE, Browser::kPageDown},
      {KEY_HOME, Browser::kHome},      {KEY_END, Browser::kEnd},
      {KEY_ENTER, Browser::kEnter},    {'\n', Browser::kEnter},
      {'\r', Browser::kEnter},         {KEY_RIGHT, Browser::kRight},
      {KEY_LEFT, Browser::kLeft},      {KEY_BACKSPACE, Browser::kErase},
      {'\b', Browser::kErase},         {0x7f, Browser::kErase},
      {Control('['), Browser::kEscape}};
  for (const auto& [from, to] : kKeys) {
    if (key == from) return to;
  }
  return key < KEY_MIN ? key : 0;
}

// Curses, for as long as this lives.
class OpenScreen {
 public:
  explicit OpenScreen(TerminalGuard& guard) : guard_(guard) {
    if (!screen_) return;
    constexpr int kEscapeDelayMs = 50, kKeyWaitMs = 50;
    // Ctrl-C and Ctrl-Z come as keys, so that no handler touches curses on another thread.
    raw();
    noecho();
    keypad(stdscr, true);
    set_escdelay(kEscapeDelayMs);
    wtimeout(stdscr, kKeyWaitMs);
    Arm();
    curs_set(0);
  }
  OpenScreen(const OpenScreen&) = delete;
  ~OpenScreen() {
    if (!screen_) return;
    endwin();
    guard_.Disarm();
    delscreen(screen_);
  }

  bool is_open() const { return screen_ != nullptr; }

  void Suspend() {
    endwin();
    guard_.Disarm();
    // Another thread may take the signal, and this one would then run on for a moment.
    static std::atomic<bool> is_continued;
    is_continued = false;
    signal(SIGCONT, [](int) { is_continued = true; });
    kill(0, SIGSTOP);
    while (!is_continued) napms(1);
    signal(SIGCONT, SIG_DFL);
    wrefresh(stdscr);
    Arm();
  }

  static void Draw(Browser& browser) {
    werase(stdscr);
    const int width = getmaxx(stdscr);
    int row = 0;
    for (const auto& [text, look] : browser.Lines(width, getmaxy(stdscr))) {
      using enum Browser::Line::Look;
      wattrset(stdscr, look == kChosen ? A_REVERSE : look == kBold ? A_BOLD : A_NORMAL);
      if (look == kChosen) mvwhline(stdscr, row, 0, ' ' | A_REVERSE, width);
      mvwaddstr(stdscr, row++, 0, text.c_str());
    }
    wrefresh(stdscr);
  }

 private:
  void Arm() {
    // A capability may ask for a pause, as in `$<2>`, which only tputs() keeps off the screen.
    static std::string undoing;
    undoing.clear();
    const auto append = [](int byte) { return undoing += static_cast<char>(byte), byte; };
    for (const char* name : {"sgr0", "cnorm", "rmkx", "rmcup"}) {
      if (const char* text = tigetstr(name)) tputs(text, 1, append);
    }
    guard_.Arm(undoing);
  }

  TerminalGuard& guard_;
  SCREEN* const screen_ = newterm(nullptr, stdout, stdin);
};

class Screen final : public Display {
 public:
  Screen(const TopArguments& arguments, const Outputs& saves)
      : arguments_(arguments), browser_(arguments.by.value_or(GroupBy::kFunction), saves) {}

  Status Run(Feed& feed) override {
    Feed::News news;
    const Status browsed = Browse(feed, news);
    for (const std::string& text : browser_.saved()) Say(text);
    if (!browsed.ok() || !news.window) return browsed;
    // The targets have ended, and their last window would go with the screen.
    ISOPROF_ASSIGN(const std::string text, PlainText(*news.window, arguments_));
    WriteText(stdout, text);
    return {};
  }

 private:
  Status Browse(Feed& feed, Feed::News& last) {
    OpenScreen screen(guard_);
    if (!screen.is_open()) return Error{"cannot open the terminal; check TERM, or use a pipe"};
    for (bool has_changed = true; !browser_.wants_to_quit();) {
      if (has_changed) OpenScreen::Draw(browser_);
      const int key = wgetch(stdscr);
      // A terminal that has hung up gives an error at once, and for good.
      if (key == Control('c') || key == Control('\\') || (key == ERR && !isatty(STDIN_FILENO)))
        break;
      if (key == Control('z')) screen.Suspend();
      if (key == Control('l')) clearok(stdscr, true);
      if (key != ERR && key != KEY_RESIZE) ISOPROF_TRY(browser_.OnKey(BrowserKeyOf(key)));
      Feed::News news = feed.Take({});
      if (news.is_last) return last = std::move(news), Status();
      has_changed = key != ERR || news.window;
      if (news.window) ISOPROF_TRY(browser_.OnWindow(std::move(news.window)));
    }
    return {};
  }

  const TopArguments& arguments_;
  TerminalGuard guard_;
  Browser browser_;
};

bool CanMoveCursor() {
  int why = 0;
  if (setupterm(nullptr, STDOUT_FILENO, &why) != OK) return false;
  const bool can = tigetstr("cup") != nullptr;
  del_curterm(cur_term);
  return can;
}

}  // namespace

std::unique_ptr<Display> MakeScreen(const TopArguments& arguments, const Outputs& saves) {
  if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !CanMoveCursor()) return nullptr;
  // All of isoprof's text is UTF-8, whatever the locale.
  if (!std::setlocale(LC_CTYPE, "C.UTF-8")) std::setlocale(LC_CTYPE, "");
  return std::make_unique<Screen>(arguments, saves);
}

}  // namespace isoprof
