#include "runtimes/scripts/script_reader.h"

#include <algorithm>

#include "model/findings.h"

namespace isoprof {

std::vector<Finding> ExamineInterpreter(const ExaminedRuntime& runtime, const std::string& what) {
  using enum Finding::Level;
  const auto& interpreter = static_cast<const Interpreter&>(*runtime.facts);
  if (!interpreter.why_unreadable.empty()) {
    return {{kLimit, interpreter.name + " cannot be read: " + interpreter.why_unreadable,
             "for more than native frames, run a version that the manual lists"}};
  }
  std::vector<Finding> findings = {{kFine, interpreter.name + ": " + what}};
  if (const auto memory = runtime.files.OpenMemory(runtime.pid); !memory.ok()) {
    findings.push_back({kLimit, "some of its names will be missing: " + memory.error().message,
                        "run isoprof with sudo"});
  }
  return findings;
}

void ScriptReader::OnFacts(const std::shared_ptr<const RuntimeFacts>& facts, const Mapping& code) {
  const auto interpreter = std::static_pointer_cast<const Interpreter>(facts);
  // The same library may be loaded again, at another address.
  const uint64_t bias = BiasOf(interpreter->text, code);
  if (is_retired_ || !MapsSection(code, interpreter->text) ||
      (interpreter_ && (interpreter_ != interpreter || bias_ == bias)))
    return;
  interpreter_ = interpreter;
  bias_ = bias;
  trouble_ = interpreter->why_unreadable;
  if (!trouble_.empty()) return;
  Reading reading = Begin();
  recipe_id_ = reading.recipe.id;
  functions_.emplace(host(), std::move(reading.describer));
  if (const Status set = host().SetRecipe(this, reading.recipe); !set.ok())
    trouble_ = set.error().message;
  if (recipe_id_ == 0) trouble_ = kOtherLayout;
}

void ScriptReader::Retire() {
  is_retired_ = true;
  trouble_.clear();
  functions_.reset();
  (void)host().SetRecipe(this, {});
}

std::optional<uint64_t> ScriptReader::FindReturn(const StackCopy& stack, CodeMap& code, uint64_t sp,
                                                 uint64_t most,
                                                 const std::function<bool(uint64_t)>& takes) const {
  for (uint64_t place = sp, word = 0; place < sp + most && stack.Load(place, word); place += 8) {
    if (!IsOwn(word) && code.At(word).place) break;
    if (IsOwn(word) && (!takes || takes(place))) return place;
  }
  return std::nullopt;
}

std::vector<Chain> ScriptReader::ChainsIn(const Capture& capture) const {
  return ChainsOf(FindingsOf(capture.findings, recipe_id_));
}

void ScriptReader::Foresee(const Capture& capture, CodeMap&) {
  if (functions_) functions_->Need(capture, ChainsIn(capture));
}

const Errand* ScriptReader::Awaits(const Capture& capture, CodeMap&) {
  if (!functions_) return nullptr;
  const std::vector<Chain> chains = ChainsIn(capture);
  if (chains.empty()) return nullptr;
  if (!memory_) memory_.emplace(host());
  if (const Errand* opening = memory_->Awaits()) return opening;
  return functions_->Awaits(capture, chains, memory_->source());
}

void ScriptReader::Describe(const UnwoundCapture& unwound, Sample& sample,
                            std::vector<ScriptFrame>& frames) {
  const auto is_its_own = [&](const UnwoundFrame& frame) { return IsOwn(frame); };
  if (!trouble_.empty() && std::ranges::any_of(unwound.frames, is_its_own))
    Note(interpreter_->name + " cannot be read, and has only native frames: " + trouble_);
  if (!functions_) return;
  const size_t first = frames.size();
  const std::vector<Chain> chains = ChainsIn(unwound.capture);
  const std::optional<RuntimeIsolate> isolate = DescribeChains(unwound, chains, sample, frames);
  // Code that they have called runs on a stack of its own, as a goroutine or a fiber does.
  uint64_t copied = 0;
  for (ScriptFrame& frame : std::span(frames).subspan(first)) {
    if (frame.anchor == 0 || frame.anchor == copied) continue;
    if (unwound.capture.CopyAround(frame.anchor)) {
      copied = frame.anchor;
    } else {
      frame.anchor = ScriptFrame::kAtRoot;
    }
  }
  std::stable_sort(frames.begin() + static_cast<ptrdiff_t>(first), frames.end(),
                   [](const ScriptFrame& a, const ScriptFrame& b) { return a.anchor > b.anchor; });
  // A VM that links the library knows best. Of the others, the one that was called last runs.
  const bool is_newest =
      first != 0 && frames.size() > first && frames.back().anchor < frames[first - 1].anchor;
  if (isolate && unwound.capture.header.isolate == 0 && (sample.isolate == 0 || is_newest)) {
    sample.isolate = IdOf(*isolate);
    sample.role = Role::kMutator;
  }
  if (!chains.empty() || !functions_) return;
  const auto running = std::ranges::find_if(
      unwound.frames, [&](const UnwoundFrame& frame) { return Interprets(frame); });
  if (running != unwound.frames.end()) frames.push_back({running->sp, functions_->Unknown()});
}

}  // namespace isoprof
