// Tells from a function's instructions whether it has built its frame record.
#pragma once

#include <string_view>

#include "model/arch.h"

namespace isoprof {

// `passed` is the code from the function's start up to the instruction that runs. The prologue is
// "push rbp; mov rbp, rsp" on x86-64, and "stp x29, x30, [sp, #-16]!" on arm64.
constexpr bool HasPrologue(std::string_view passed, Arch arch) {
  return passed.find(arch == Arch::kX86_64 ? "\x55\x48\x89\xe5" : "\xfd\x7b\xbf\xa9") !=
         std::string_view::npos;
}

}  // namespace isoprof
