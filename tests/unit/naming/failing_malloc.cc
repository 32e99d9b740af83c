#include "tests/unit/naming/failing_malloc.h"

#include <cerrno>
#include <cstddef>

namespace {

FailingMalloc* g_failing = nullptr;

bool IsRefused() { return g_failing != nullptr && g_failing->Refuses(); }

}  // namespace

FailingMalloc::FailingMalloc(uint64_t skipped, uint64_t count) : skipped_(skipped), count_(count) {
  g_failing = this;
}

FailingMalloc::~FailingMalloc() { g_failing = nullptr; }

bool FailingMalloc::Refuses() {
  if (skipped_ > 0) {
    --skipped_;
    return false;
  }
  if (count_ == 0) return false;
  --count_;
  errno = ENOMEM;
  return has_failed_ = true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* old, size_t size);

void* malloc(size_t size) { return IsRefused() ? nullptr : __libc_malloc(size); }
void* calloc(size_t count, size_t size) {
  return IsRefused() ? nullptr : __libc_calloc(count, size);
}
void* realloc(void* old, size_t size) { return IsRefused() ? nullptr : __libc_realloc(old, size); }
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
