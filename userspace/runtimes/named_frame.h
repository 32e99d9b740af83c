// Puts a frame's texts into the recording's tables.
#pragma once

#include "model/tables.h"
#include "symbols/binary.h"

namespace isoprof {

template <typename Strings>
Frame DefineFrame(const NamedFrame& frame, Strings& tables) {
  return {tables.String(frame.function),
          tables.String(frame.file),
          frame.line,
          frame.function_line,
          frame.function_column,
          frame.function_file == frame.file ? 0 : tables.String(frame.function_file),
          tables.String(frame.signature),
          frame.pushes_frames};
}

}  // namespace isoprof
