#include <algorithm>
#include <unordered_map>

#include "cli/names/later_names.h"
#include "model/tee_sink.h"
#include "runtimes/named_frame.h"

namespace isoprof {
namespace {

class Renamer final : public TeeSink {
 public:
  // Its own strings have the ids after `last_string`.
  Renamer(const LaterNames& names, StringId last_string, RecordSink& sink)
      : names_(names), last_string_(last_string) {
    Add(sink);
  }

  void OnString(StringId id, std::string_view text) override {
    if (const auto named = names_.find(text); named != names_.end())
      by_string_[id] = &named->second;
    TeeSink::OnString(id, text);
  }

  void OnModule(const Module& module) override {
    const auto named = by_string_.find(module.build_id);
    if (named != by_string_.end()) by_module_[module.id] = named->second;
    TeeSink::OnModule(module);
  }

  void OnLocation(const Location& location) override {
    const auto module = by_module_.find(location.module);
    if (module == by_module_.end() || !module->second->contains(location.address))
      return TeeSink::OnLocation(location);
    std::vector<Frame> frames;
    for (const NamedFrame& frame : module->second->at(location.address).frames)
      frames.push_back(DefineFrame(frame, *this));
    Location named = location;
    named.frames = frames;
    named.has_symbol = true;
    TeeSink::OnLocation(named);
  }

  // The text outlives this.
  StringId String(std::string_view text) {
    if (text.empty()) return 0;
    StringId& id = strings_[text];
    if (id == 0) TeeSink::OnString(id = ++last_string_, text);
    return id;
  }

 private:
  using Names = LaterNames::mapped_type;

  const LaterNames& names_;
  StringId last_string_;
  std::unordered_map<std::string_view, StringId> strings_;
  std::unordered_map<StringId, const Names*> by_string_;
  std::unordered_map<ModuleId, const Names*> by_module_;
};

class RenamedSource final : public RecordSource {
 public:
  RenamedSource(std::unique_ptr<RecordSource> source, LaterNames names, StringId last_string)
      : source_(std::move(source)), names_(std::move(names)), last_string_(last_string) {}

  Status Replay(RecordSink& sink) const override {
    Renamer renamer(names_, last_string_, sink);
    return source_->Replay(renamer);
  }

 private:
  const std::unique_ptr<RecordSource> source_;
  const LaterNames names_;
  const StringId last_string_;
};

}  // namespace

Result<std::unique_ptr<RecordSource>> WithLaterNames(std::unique_ptr<RecordSource> source,
                                                     LaterNames names) {
  struct : RecordSink {
    void OnString(StringId id, std::string_view) override { last = std::max(last, id); }
    StringId last = 0;
  } strings;
  ISOPROF_TRY(source->Replay(strings));
  constexpr StringId kRoomForNames = 1 << 26;
  if (strings.last > UINT32_MAX - kRoomForNames)
    return Error{"the recording has no ids left for names; export it to a new recording first"};
  return std::make_unique<RenamedSource>(std::move(source), std::move(names), strings.last);
}

}  // namespace isoprof
