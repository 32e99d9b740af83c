// An event as bytes of its own, so that it can outlive the call that passed it. The bytes never
// leave this process.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "model/records.h"

namespace isoprof {

template <typename T>
void PackValue(std::string& bytes, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <typename T>
T UnpackValue(std::string_view& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

void PackEvent(std::string& bytes, const Event& event);
// The result points into `bytes` and `arguments`.
Event UnpackEvent(std::string_view bytes, std::vector<Argument>& arguments);

}  // namespace isoprof
