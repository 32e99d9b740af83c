// The numbers of V8's, Go's and WebAssembly's tables: seven bits a byte, the lowest first.
#pragma once

#include <cstdint>
#include <string_view>

namespace isoprof {

inline uint64_t TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (unsigned shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

}  // namespace isoprof
