#include "runtimes/lua/layout.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace isoprof::lua {
namespace {

// Each also serves the later releases of its version.
constexpr Layout kLayouts[] = {
#include "runtimes/lua/layouts.inc"
};

// The linker puts the core among the functions that are exported. If it takes the files in the
// order of their names, the interpreter comes just after the last of those.
FunctionRange FindCore(const Binary& binary) {
  constexpr uint64_t kMore = 16 << 10;
  FunctionRange core{UINT64_MAX, 0};
  for (const char* name : {"lua_checkstack", "lua_resume", "lua_newstate", "luaL_newstate",
                           "luaopen_base", "luaopen_utf8"}) {
    if (const std::optional<FunctionRange> function = binary.FindSymbol(name))
      core = {std::min(core.start, function->start), std::max(core.end, function->end)};
  }
  return {core.start, core.end + kMore};
}

// It has no symbol in most builds, but is by far the core's largest function.
FunctionRange FindLoop(const Binary& binary, const FunctionRange& core) {
  FunctionRange largest;
  for (const FunctionRange& function : binary.FunctionRanges()) {
    if (function.start >= core.start && function.start < core.end &&
        function.end - function.start > largest.end - largest.start)
      largest = function;
  }
  return largest;
}

}  // namespace

std::shared_ptr<const Build> Build::Of(const Binary& binary) {
  auto build = std::make_shared<Build>();
  build->text = binary.SectionNamed(".text");
  const FunctionRange core = FindCore(binary);
  build->part = core;
  // "$LuaVersion: Lua 5.4.4  Copyright ..."
  const std::string ident =
      binary.ContentsAt(binary.FindSymbol("lua_ident").value_or(FunctionRange()).start, 32);
  const std::vector<std::string_view> words = Split(ident, " ");
  const std::string_view release = words.size() > 2 ? words[2] : "";
  build->name = "Lua " + Printable(release);
  int version = 0;
  for (const std::string_view part : Split(release, ".")) {
    uint8_t number = 0;
    std::from_chars(part.data(), part.data() + part.size(), number);
    version = version % 10'000 * 100 + number;
  }
  for (const Layout& row : kLayouts) {
    if (row.version / 100 == version / 100 && row.version <= version) build->layout = row;
  }
  if (build->layout.version == 0)
    return build->why_unreadable = "isoprof reads 5.3.3 to 5.4", build;
  if (binary.arch() != Arch::kX86_64) return build->why_unreadable = kOnlyX86, build;
  build->layout.version = version;
  build->loop = FindLoop(binary, core);
  return build;
}

}  // namespace isoprof::lua
