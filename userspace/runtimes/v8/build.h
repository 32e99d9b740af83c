// What the file of one Node says of its V8. A stripped file says as much as any, since the tables
// that have no exported name are found by their contents.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtimes/runtime.h"
#include "runtimes/v8/layout.h"

namespace isoprof::v8 {

struct Build final : RuntimeFacts {
  // Null if the file has no V8 in it.
  static std::shared_ptr<const Build> Of(const RuntimeFile& file, const Binary& binary);

  std::string name;  // "Node 20.20.2 (V8 11.3.244)"
  std::string path;
  std::string build_id;
  std::optional<Layout> layout;
  std::string why_unreadable;  // if it has none

  std::vector<std::string> builtins;  // their names, in the order of an isolate's table
  size_t first_handler = 0;           // the rest of them each interpret one bytecode
  // The size of each bytecode: in three rows, for operands of one, two and four bytes. May be
  // empty.
  std::string bytecode_sizes;
};

}  // namespace isoprof::v8
