// Turns the findings of Lua's recipe into frames and an isolate.
#pragma once

#include <memory>

#include "runtimes/vm_reader.h"

namespace isoprof::lua {

std::unique_ptr<VmReader> MakeLuaReader(VmHost& host);

}  // namespace isoprof::lua
