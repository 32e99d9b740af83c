// Where `top` shows its windows: on a terminal's screen, or as plain text.
#pragma once

#include <memory>

#include "base/result.h"
#include "cli/top/feed.h"
#include "cli/top/top_command.h"
#include "outputs/files/outputs.h"

namespace isoprof {

class Display {
 public:
  virtual ~Display() = default;
  // On a thread of its own. It returns after the last news, or when its user leaves.
  virtual Status Run(Feed& feed) = 0;
};

// The arguments must outlive the result of either.
std::unique_ptr<Display> MakePlainDisplay(const TopArguments& arguments);
// Null unless both stdin and stdout are a terminal that curses knows. Call it before any thread is
// started.
std::unique_ptr<Display> MakeScreen(const TopArguments& arguments, const Outputs& saves);

// One window as plain text.
Result<std::string> PlainText(const RecordSource& window, const TopArguments& arguments);

}  // namespace isoprof
