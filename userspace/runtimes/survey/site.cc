#include "runtimes/survey/site.h"

#include "runtimes/named_frame.h"

namespace isoprof {

size_t OwnBytesOf(const SurveyedSite& site) {
  size_t bytes = site.calls.size() * sizeof(SurveyedCall);
  for (const auto& [function, line] : site.calls) {
    // Only this call and the SharedFunctions have a new one.
    if (function && function.use_count() <= 2) {
      bytes += sizeof *function + function->function.size() + function->file.size() +
               function->signature.size();
    }
  }
  return bytes;
}

LocationId DefineSite(const SurveyedSite& site, Tables& tables) {
  std::vector<Frame> frames;
  bool has_names = true;
  for (const auto& [function, line] : site.calls) {
    frames.push_back(function ? DefineFrame(*function, tables) : Frame{tables.String("[unknown]")});
    frames.back().line = line;
    has_names = has_names && function;
  }
  if (frames.empty()) return tables.NamedLocation(FrameKind::kJit, "[unknown]", false);
  return tables.AddLocation({.kind = FrameKind::kJit, .frames = frames, .has_symbol = has_names});
}

std::shared_ptr<const NamedFrame> SharedFunctions::Share(NamedFrame function) {
  constexpr size_t kMostFunctions = 50'000;
  if (functions_.size() >= kMostFunctions) functions_.clear();
  std::shared_ptr<const NamedFrame>& shared = functions_[MixWords(
      {HashOf(function.function), HashOf(function.file), HashOf(function.signature),
       function.function_line, function.function_column})];
  if (!shared) shared = std::make_shared<const NamedFrame>(std::move(function));
  return shared;
}

}  // namespace isoprof
