// Names the functions of each chunk as it is loaded, by the lines of source that define them.
#include <cctype>
#include <fstream>
#include <span>
#include <string_view>
#include <vector>

#include "heap.h"

namespace {

// The NAME in `function NAME(` or `NAME = function(`. Lua itself knows only what a caller calls a
// function, and not even that after a tail call, in pcall or at the start of a coroutine.
std::string DefinedName(std::string line) {
  const auto in_name = [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '.' || c == ':';
  };
  constexpr std::string_view kKeyword = "function";
  const size_t keyword = line.find(kKeyword);
  // With two on a line, one function would get the other's name.
  if (keyword == std::string::npos || keyword != line.rfind(kKeyword)) return "";
  std::string name;
  size_t at = line.find_first_not_of(" \t", keyword + kKeyword.size());
  while (at < line.size() && in_name(line[at])) name += line[at++];
  if (!name.empty()) return name;

  line.resize(keyword);
  at = line.find_last_not_of(" \t");
  if (at == std::string::npos || line[at] != '=') return "";
  for (at = line.find_last_not_of(" \t=") + 1; at > 0 && in_name(line[at - 1]); --at) {
    name.insert(0, 1, line[at - 1]);
  }
  return name;
}

void Name(Proto& proto, const char* file, const std::vector<std::string>& lines, Heap& heap) {
  const auto line = static_cast<size_t>(proto.first_line);
  auto& named = reinterpret_cast<NamedProto&>(proto);
  named.file = file;
  named.name = line == 0              ? "(main chunk)"
               : line <= lines.size() ? heap.Keep(DefinedName(lines[line - 1]))
                                      : "";
  for (Proto* child : std::span(proto.children, proto.child_count)) Name(*child, file, lines, heap);
}

void NameChunk(lua_State* thread, std::string_view chunk) {
  void* heap = nullptr;
  lua_getallocf(thread, &heap);
  const bool is_file = chunk.starts_with('@');
  const char* file =
      is_file ? static_cast<Heap*>(heap)->Keep(std::string(chunk.substr(1))) : "[string]";
  std::vector<std::string> lines;
  for (std::ifstream source(is_file ? file : ""); std::getline(source, lines.emplace_back());) {
  }
  Name(*static_cast<const LuaClosure*>(lua_topointer(thread, -1))->proto, file, lines,
       *static_cast<Heap*>(heap));
}

}  // namespace

// NOLINTBEGIN(*-reserved-identifier,readability-identifier-naming)
extern "C" decltype(lua_load) __real_lua_load;
extern "C" int __wrap_lua_load(lua_State* thread, lua_Reader reader, void* data, const char* chunk,
                               const char* mode) {
  const int status = __real_lua_load(thread, reader, data, chunk, mode);
  if (status == LUA_OK) NameChunk(thread, chunk ? chunk : "");
  return status;
}
// NOLINTEND(*-reserved-identifier,readability-identifier-naming)
