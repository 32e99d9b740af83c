// Gives a sample of a Go program its goroutine and labels, and unwinds from stack to stack.
#pragma once

#include <memory>

#include "runtimes/vm_reader.h"

namespace isoprof::go {

std::unique_ptr<VmReader> MakeGoReader(VmHost& host);

}  // namespace isoprof::go
