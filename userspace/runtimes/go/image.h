// The data of a Go program's file, by address, with its pointers as they are without a bias.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "symbols/binary.h"

namespace isoprof::go {

class Image {
 public:
  explicit Image(const Binary& binary) : binary_(binary) {}

  // Some linkers leave pointers as zeros, and have their values only in relocations.
  void ReadRelocations();

  const Binary& binary() const { return binary_; }
  // It gives fewer where they end.
  std::vector<uint64_t> Words(uint64_t address, uint64_t count) const;
  // These search the constants, until `takes` accepts a place. They return whether it has.
  using Taker = std::function<bool(uint64_t place)>;
  bool Find(std::string_view bytes, const Taker& takes) const;
  bool FindPointerTo(uint64_t address, const Taker& takes) const;

 private:
  const Binary& binary_;
  std::vector<std::pair<uint64_t, uint64_t>> relocations_;  // places in order, and their values
};

}  // namespace isoprof::go
