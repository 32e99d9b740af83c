// Access to the words and text of the region, whose layout is plain C.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <string_view>

#include "bpf/region.h"

namespace isoprof {

template <typename T>
std::atomic_ref<T> Shared(T& word) {
  return std::atomic_ref<T>(word);
}

template <typename T>
T Acquire(const T& word) {
  return Shared(const_cast<T&>(word)).load(std::memory_order_acquire);
}

template <typename T>
void Publish(T& word, std::type_identity_t<T> value) {
  Shared(word).store(value, std::memory_order_release);
}

// The first step of rewriting a stamped entry.
inline void ClearStamp(uint64_t& stamp) {
  Shared(stamp).store(0, std::memory_order_relaxed);
  std::atomic_thread_fence(std::memory_order_release);
}

// The last step of copying one: whether the copy is whole.
inline bool StampHolds(const uint64_t& stamp, uint64_t seen) {
  std::atomic_thread_fence(std::memory_order_acquire);
  return seen != 0 && Acquire(stamp) == seen;
}

template <size_t kSize>
std::string_view TextOf(const char (&field)[kSize]) {
  return {field, static_cast<size_t>(std::find(field, field + kSize, '\0') - field)};
}

// Returns false if the text had to be cut.
template <size_t kSize>
bool SetText(char (&field)[kSize], std::string_view text) {
  const size_t length = text.copy(field, kSize);
  if (length < kSize) field[length] = '\0';
  return length == text.size();
}

constexpr size_t PaddedTo8(size_t size) { return (size + 7) & ~size_t{7}; }
constexpr uint64_t HandleOf(uint64_t isolate_and_role) {
  return isolate_and_role & ((uint64_t{1} << ISOPROF_ROLE_SHIFT) - 1);
}

}  // namespace isoprof
