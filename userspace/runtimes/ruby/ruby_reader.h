// Turns the findings of Ruby's recipe into frames and an isolate, and unwinds through YJIT's code.
#pragma once

#include <memory>

#include "runtimes/vm_reader.h"

namespace isoprof::ruby {

std::unique_ptr<VmReader> MakeRubyReader(VmHost& host);

}  // namespace isoprof::ruby
