// Turns the findings of CPython's recipe into frames, an isolate, tags and the thread's name.
#pragma once

#include <memory>

#include "runtimes/vm_reader.h"

namespace isoprof::cpython {

std::unique_ptr<VmReader> MakePythonReader(VmHost& host);

}  // namespace isoprof::cpython
