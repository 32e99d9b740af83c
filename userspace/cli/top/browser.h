// What the keys of `top` do, and the lines that its screen then has. It knows no terminal.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/top/sheet.h"
#include "outputs/files/numbering.h"

namespace isoprof {

class Browser {
 public:
  // Any other key is a byte.
  enum Key {
    kUp = 256,
    kDown,
    kPageUp,
    kPageDown,
    kHome,
    kEnd,
    kEnter,
    kRight,
    kLeft,
    kErase,
    kEscape
  };

  struct Line {
    enum class Look : uint8_t { kPlain, kBold, kChosen };
    std::string text;  // printable, and no wider than was asked for
    Look look = Look::kPlain;
  };

  // `saves` have no numbers.
  Browser(GroupBy by, Outputs saves) : path_{{{.by = by}}}, saves_(std::move(saves)) {}

  Status OnWindow(std::shared_ptr<const RecordSource> window);
  Status OnKey(int key);
  bool wants_to_quit() const { return wants_to_quit_; }
  // What it has saved, for when the screen has gone.
  const std::vector<std::string>& saved() const { return saved_; }

  // Exactly `height` of them.
  std::vector<Line> Lines(size_t width, size_t height);

 private:
  struct Step {
    Question question;
    std::string name;    // of the row that led here
    std::string chosen;  // a row's key; empty until the cursor has moved
    size_t top = 0;      // the first row on the screen
  };

  Step& step() { return path_.back(); }
  size_t ChosenRow() const;
  void Move(ptrdiff_t rows);
  void GoInto(Neighbours which);
  void GoBack();
  void Group(GroupBy by);
  void Type(int key);
  void Press(int key);
  Result<std::string> Save();
  Status Ask();
  std::string PathText() const;
  std::string FooterText() const;

  std::vector<Step> path_;
  const Outputs saves_;
  std::optional<Numbering> numbering_;
  std::vector<std::string> saved_;
  std::shared_ptr<const RecordSource> shown_;
  std::shared_ptr<const RecordSource> newest_;
  Sheet sheet_{{"isoprof top", ""}, {}, {}, "Sampling..."};
  std::string message_;  // until the next key
  size_t page_ = 1;
  bool is_stale_ = false;
  bool is_paused_ = false;
  bool is_typing_ = false;
  bool shows_help_ = false;
  bool wants_to_quit_ = false;
};

}  // namespace isoprof
