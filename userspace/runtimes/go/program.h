// What a Go program's file says of itself. Even a stripped one describes the runtime's own types,
// for its collector and for reflection, so no table of offsets is needed.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtimes/go/function_table.h"
#include "runtimes/vm_reader.h"

namespace isoprof::go {

// A g is a goroutine, and an m a thread. A g starts with the bounds of its stack, and an m with the
// g of its system stack.
struct Layout {
  int g_thread = 0;
  int g_saved = 0;  // its sp and pc, while it does not run
  int g_start = 0;
  int g_labels = 0;
  int m_goroutine = 0;
  int m_vdso_sp = 0;
  int m_calls_of_c = 0;
  int m_is_foreign = 0;         // C has made it
  bool has_label_list = false;  // else its labels are a map
  bool has_c_threads = false;
};

struct Program : RuntimeFacts {
  // Null for a file that is not Go's.
  static std::shared_ptr<const Program> Of(const Binary& binary);

  int minor = 0;            // 21 for Go 1.21
  std::string name;         // with its version
  std::string shortcoming;  // what cannot be read, and why; empty if all can
  Arch arch = Arch::kUnknown;
  FileSection text;
  FileSection constants;
  std::optional<FunctionTable> functions;
  std::optional<Layout> layout;
};

}  // namespace isoprof::go
