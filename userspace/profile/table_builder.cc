#include "profile/table_builder.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "base/text.h"
#include "profile/labels.h"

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

StringId FileOfFunction(const Frame& frame) {
  return frame.function_file != 0 ? frame.function_file : frame.file;
}

std::string KeyOfDeclaration(StringId name, const Frame& frame, const Location& location) {
  return Key(name, FileOfFunction(frame), frame.function_line, frame.function_column,
             location.module, location.kind);
}

}  // namespace

CodeName NameOfFunction(const ProfileTables& tables, FunctionId id) {
  if (id == 0) return {.function = "[no stack]"};
  const ProfileFunction& function = tables.functions[id];
  return {.function = tables.strings[function.name],
          .module = tables.strings[tables.modules[function.module].path],
          .file = tables.strings[function.file],
          .line = function.line,
          .kind = function.kind,
          .signature = tables.strings[function.signature],
          .column = function.column,
          .label = tables.strings[function.label == function.name ? 0 : function.label]};
}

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

void TableBuilder::LearnSignatures(const Location& location) {
  for (const Frame& frame : location.frames) {
    if (frame.signature == 0 || frame.function_line == 0) continue;
    StringId& known =
        signatures_.try_emplace(KeyOfDeclaration(frame.function, frame, location), frame.signature)
            .first->second;
    if (known != frame.signature) known = 0;
  }
}

void TableBuilder::LabelFunctions() {
  std::vector<CodeName> names;
  for (FunctionId id = 0; id < tables_.functions.size(); ++id)
    names.push_back(NameOfFunction(tables_, id));
  const std::vector<std::string> labels = LabelNamesakes(names);
  for (FunctionId id = 1; id < labels.size(); ++id) {
    if (!labels[id].empty()) tables_.functions[id].label = AddString(labels[id]);
  }
}

LocationId TableBuilder::AddLocation(const Location& location, bool is_inlined_part) {
  static constexpr Frame kUnnamed[1] = {};
  const std::span<const Frame> frames =
      location.frames.empty() ? std::span<const Frame>(kUnnamed) : location.frames;
  ProfileLocation entry{location.module, location.address, {}, false, is_inlined_part};
  std::string key = Key(location.module, location.address, is_inlined_part);
  for (const Frame& frame : frames) {
    entry.has_symbol |= location.has_symbol && frame.function != 0;
    const StringId name = frame.function != 0 ? frame.function : NameOfAddress(location);
    const std::string declaration = KeyOfDeclaration(name, frame, location);
    const auto sole = frame.signature == 0 ? signatures_.find(declaration) : signatures_.end();
    const StringId signature = sole == signatures_.end() ? frame.signature : sole->second;
    const FunctionId function =
        Intern(functions_, declaration + Key(signature), tables_.functions,
               {name, FileOfFunction(frame), frame.function_line, location.module, location.kind,
                frame.function_column, signature, name});
    entry.frames.push_back({function, frame.file, frame.line});
    key += Key(function, frame.file, frame.line);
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
