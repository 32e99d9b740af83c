#include "profile/table_builder.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "base/text.h"

namespace isoprof {
namespace {

template <typename... Numbers>
std::string Key(Numbers... numbers) {
  std::string key;
  (key.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  return key;
}

template <typename Entry>
uint32_t Intern(std::unordered_map<std::string, uint32_t>& index, const std::string& key,
                std::vector<Entry>& table, Entry entry) {
  const auto [found, is_new] = index.try_emplace(key, static_cast<uint32_t>(table.size()));
  if (is_new) table.push_back(std::move(entry));
  return found->second;
}

template <typename Entry>
uint32_t NextId(const std::vector<Entry>& table) {
  return static_cast<uint32_t>(table.size());
}

}  // namespace

TableBuilder::TableBuilder(ProfileTables& tables) : tables_(tables) {
  AddString("");
  tables.modules.emplace_back();
  tables.functions.emplace_back();
  tables.locations.emplace_back();
  tables.stacks.emplace_back();
  tables.threads.emplace_back();
  tables.isolates.emplace_back();
}

StringId TableBuilder::AddString(std::string_view bytes) {
  const std::string text = ValidUtf8(bytes);
  return Intern(strings_, text, tables_.strings, text);
}

ModuleId TableBuilder::AddModule(Module module) {
  module.id = NextId(tables_.modules);
  return Intern(modules_, Key(module.path, module.build_id), tables_.modules, module);
}

StringId TableBuilder::NameOfAddress(const Location& location) {
  const std::string& path = tables_.strings[tables_.modules[location.module].path];
  if (path.empty()) return AddString("[unknown]");
  // No file's name is longer, and a longer one would be copied for every address.
  constexpr size_t kLongestName = 255;
  return AddString(
      fmt::format("{}+{:#x}", BaseName(path).substr(0, kLongestName), location.address));
}

LocationId TableBuilder::AddLocation(const Location& location) {
  static constexpr Frame kUnnamed[1] = {};
  const std::span<const Frame> frames =
      location.frames.empty() ? std::span<const Frame>(kUnnamed) : location.frames;
  ProfileLocation entry{location.module, location.address};
  std::string key = Key(location.module, location.address);
  for (const Frame& frame : frames) {
    entry.has_symbol |= location.has_symbol && frame.function != 0;
    const StringId name = frame.function != 0 ? frame.function : NameOfAddress(location);
    const FunctionId function = Intern(
        functions_, Key(name, frame.file, frame.function_line, location.module, location.kind),
        tables_.functions, {name, frame.file, frame.function_line, location.module, location.kind});
    entry.frames.push_back({function, frame.file, frame.line});
    key += Key(function, frame.line);
  }
  key += Key(entry.has_symbol);
  return Intern(locations_, key, tables_.locations, std::move(entry));
}

StackId TableBuilder::AddStack(StackId caller, LocationId location) {
  StackId& id = stacks_[uint64_t{caller} << 32 | location];
  if (id == 0) {
    id = NextId(tables_.stacks);
    tables_.stacks.push_back({id, caller, location});
  }
  return id;
}

ThreadId TableBuilder::AddThread(Thread thread) {
  thread.id = NextId(tables_.threads);
  return Intern(threads_, Key(thread.pid, thread.tid, thread.name, thread.process_name),
                tables_.threads, thread);
}

IsolateId TableBuilder::AddIsolate(Isolate isolate) {
  isolate.id = NextId(tables_.isolates);
  return Intern(isolates_, Key(isolate.pid, isolate.name, isolate.handle), tables_.isolates,
                isolate);
}

}  // namespace isoprof
