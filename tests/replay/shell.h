// What most replays start from: the recorder is attached to process 1, a shell.
#pragma once

#include <gtest/gtest.h>

#include "tests/replay/replay.h"

namespace isoprof {

constexpr char kShell[] = R"(
  run 1 sh
  -map 1 1000 /sh
  -map 1 9000 /libc
  attach 1
)";

inline std::string Replayed(const std::string& script,
                            Replay::Source source = Replay::Source::kTellsAll) {
  return Replay(source).Run(kShell).Run(script).Result();
}

}  // namespace isoprof
