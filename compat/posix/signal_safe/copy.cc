#include "compat/signal_safe.h"

namespace isoprof::signal_safe {

// Not memcpy: a host built with AddressSanitizer would take the copy of its stack for a bug. The
// barriers keep the compiler from turning the loops into that call.
void CopyWords(void* to, uint64_t from, size_t size) {
  struct __attribute__((may_alias)) Line {
    uint64_t words[8];
  };
  auto* to_line = static_cast<Line*>(to);
  const auto* from_line = reinterpret_cast<const Line*>(from);
  for (; size >= sizeof(Line); size -= sizeof(Line)) {
    *to_line++ = *from_line++;
    asm volatile("" ::: "memory");
  }
  for (size_t i = 0; i < size / 8; ++i) {
    to_line->words[i] = from_line->words[i];
    asm volatile("" ::: "memory");
  }
}

}  // namespace isoprof::signal_safe
