// Opens the binaries that CMakeLists.txt builds, whole or damaged.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "base/text.h"
#include "symbols/binary.h"
#include "symbols/open/open_binary.h"

namespace isoprof {

inline std::string Bytes(const std::string& name) { return *ReadWholeFile(PROGRAMS + name); }
inline Result<File> OpenNothing(const std::string&) { return Error{"absent"}; }

inline std::unique_ptr<Binary> Open(const std::string& name, FileOpener opener = File::Open) {
  return std::move(
      *OpenBinary(std::move(*File::Open(PROGRAMS + name)), PROGRAMS + name, std::move(opener)));
}

inline uint64_t Address(const std::string& name, const std::string& symbol) {
  const std::string list = Bytes(name + ".nm");
  for (const std::string_view line : Split(list, "\n")) {
    if (line.ends_with(" " + symbol)) return std::stoull(std::string(line), nullptr, 16);
  }
  ADD_FAILURE() << name << " has no symbol " << symbol;
  return 0;
}

inline std::string FunctionAt(Binary& binary, uint64_t address) {
  return binary.Name(address).frames.at(0).function;
}

// Calls `check` with copies that are cut short, and with copies that have one byte changed.
// Both skip long runs of zeros, which are padding.
template <typename Check>
void ForEachDamaged(const std::string& bytes, Check check) {
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i >= 8 && bytes.find_first_not_of('\0', i - 8) > i + 8) continue;
    std::string damaged = bytes;
    damaged[i] = static_cast<char>(i % 3 == 0 ? bytes[i] + 1 : ~bytes[i]);
    check(damaged);
    if (i % 8 == 0) check(bytes.substr(0, i));
  }
}

}  // namespace isoprof
