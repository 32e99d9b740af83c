// Reads the names of Java's threads, which the system cuts at 15 bytes. It runs in errands.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "runtimes/hotspot/layout.h"

namespace isoprof::hotspot {

class ThreadNames {
 public:
  explicit ThreadNames(std::shared_ptr<const Layout> layout) : layout_(std::move(layout)) {}

  // Empty if it is no Java thread, or its name cannot be read just now.
  std::string Read(TargetMemory& memory, uint32_t local_tid);

 private:
  uint64_t FindThread(TargetMemory& memory, uint32_t local_tid);
  // 0 if the class has no such field.
  uint32_t OffsetOf(TargetMemory& memory, uint64_t class_variable, std::string_view field) const;
  uint64_t Reference(TargetMemory& memory, uint64_t address, bool is_narrow) const;
  uint64_t ClassOf(TargetMemory& memory, uint64_t object) const;
  bool IsThread(TargetMemory& memory, uint64_t object) const;
  std::string TextOf(TargetMemory& memory, uint64_t string) const;

  const std::shared_ptr<const Layout> layout_;
  std::unordered_map<uint64_t, uint32_t> tids_;  // by JavaThread, as last read
  uint32_t name_ = 0, value_ = 0, coder_ = 0;    // offsets in a Thread and a String
};

}  // namespace isoprof::hotspot
