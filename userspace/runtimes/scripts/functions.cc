#include "runtimes/scripts/functions.h"

#include <algorithm>
#include <utility>

#include "compat/clock.h"
#include "model/findings.h"
#include "runtimes/excerpt_memory.h"
#include "runtimes/named_frame.h"
#include "runtimes/recipe_run.h"
#include "runtimes/survey/cached_memory.h"
#include "runtimes/survey/site.h"

namespace isoprof {
namespace {

constexpr uint64_t kReadsOfFunction = 64 << 20;

size_t BytesOf(const ScriptFunction& function) {
  return sizeof function + function.frame.function.size() + function.frame.file.size() +
         function.lines.size() * sizeof(ScriptFunction::Line);
}

// Reads functions from the process's memory as it is now.
class LateReader {
 public:
  LateReader(Describer& describer, const std::shared_ptr<const ByteSource>& source)
      : describer_(describer), memory_(source), recipe_(describer.FingerprintRecipe()) {}

  std::optional<ScriptFunction> Read(const SeenFrame& frame, uint64_t context) {
    memory_.Allow(kReadsOfFunction);
    if (!HasItsKey(frame, context)) return std::nullopt;
    std::optional<ScriptFunction> function = describer_.Read(memory_, frame);
    return HasItsKey(frame, context) ? function : std::nullopt;
  }

 private:
  bool HasItsKey(const SeenFrame& frame, uint64_t context) {
    isoprof_capture given{};
    given.registers[kAddressRegister] = frame.address;
    given.registers[kContextRegister] = context;
    given.registers[kExtraRegister] = frame.extra;
    const std::span<const uint64_t> findings = run_.Follow(recipe_, memory_, 0, given);
    return findings.size() == 2 && findings[1] == frame.key;
  }

  Describer& describer_;
  TargetMemory memory_;
  const isoprof_recipe recipe_;
  RecipeRun run_;
};

}  // namespace

bool ScriptFunctions::Need(const Capture& capture, const std::vector<Chain>& chains) {
  const uint64_t time_ns = capture.header.time_ns;
  std::optional<std::vector<Excerpt>> excerpts;
  std::shared_ptr<const std::vector<uint64_t>> findings;
  bool waits = false;
  for (const Chain& chain : chains) {
    for (SeenFrame frame : chain.frames) {
      if (Find(frame) || !has_room()) continue;
      // The tick may have met a page that is not resident. A late read cannot match this key, but
      // brings the page in for the next tick.
      const bool has_key = frame.key != kNoFunction;
      if (!has_key) frame.key = MixWords({frame.address});
      Entry& entry = entries_[frame.key];
      if (!excerpts) excerpts = ExcerptsOf(capture.findings);
      const bool has_copy = has_key && entry.copied_ns < time_ns && waiting_bytes_ < kMostBytes &&
                            std::ranges::any_of(*excerpts, [&](const Excerpt& excerpt) {
                              return excerpt.Holds(frame.address);
                            });
      if (has_copy && !findings) {
        findings = std::make_shared<std::vector<uint64_t>>(capture.findings.begin(),
                                                           capture.findings.end());
        waiting_bytes_ += capture.findings.size_bytes();
      }
      if (has_copy) entry.copied_ns = time_ns;
      if (has_copy || (!entry.is_asked && entry.retry_ns < static_cast<int64_t>(time_ns))) {
        next_.push_back({frame, chain.head.context, has_copy ? findings : nullptr});
        entry.is_asked = true;
      }
      waits = waits || entry.is_asked;
    }
  }
  return waits;
}

const Errand* ScriptFunctions::Awaits(const Capture& capture, const std::vector<Chain>& chains,
                                      const std::shared_ptr<const ByteSource>& memory) {
  if (answers_ && answers_->is_over()) TakeIn();
  // Only once for a capture, or one that fills it alone would ask without end.
  if (!has_room() && !answers_ &&
      std::exchange(cleared_for_ns_, capture.header.time_ns) != capture.header.time_ns) {
    entries_.Clear();
    next_.clear();
    bytes_ = waiting_bytes_ = 0;
  }
  if (!Need(capture, chains)) return nullptr;
  if (answers_ || next_.empty()) return answers_.get();
  sent_ = std::make_shared<const std::vector<Question>>(std::exchange(next_, {}));
  waiting_bytes_ = 0;
  answers_ = host_.files().Post(
      [describer = describer_, questions = sent_, memory](const TargetFiles::View& files) {
        return Answer(*describer, *questions, memory, *files);
      });
  return answers_.get();
}

ScriptFunctions::Answers ScriptFunctions::Answer(Describer& describer,
                                                 const std::vector<Question>& questions,
                                                 const std::shared_ptr<const ByteSource>& memory,
                                                 const FileView& files) {
  constexpr int64_t kPatience = kSecond;
  const int64_t end_ns = MonotonicNow() + kPatience;
  Answers answers(questions.size());
  std::optional<LateReader> late;
  TargetMemory unvouched = Cached(memory ? memory : std::make_shared<MemoryBytes>());
  FlatMap<bool> is_answered;
  size_t bytes = 0;
  for (size_t i = 0; i < questions.size() && bytes < kMostBytes && MonotonicNow() < end_ns; ++i) {
    const auto& [frame, context, findings] = questions[i];
    if (is_answered[frame.key]) continue;
    std::optional<ScriptFunction> function;
    if (findings) {
      TargetMemory copied = MemoryOfExcerpts(*findings);
      function = describer.Read(copied, frame);
    }
    if (memory && !(function && function->is_whole)) {
      if (!late) late.emplace(describer, memory);
      if (auto read = late->Read(frame, context)) function = std::move(read);
    }
    if (!function) continue;
    unvouched.Allow(kReadsOfFunction);
    describer.Complete(*function, unvouched, files, frame, context);
    function->lines.shrink_to_fit();
    bytes += BytesOf(*function);
    answers[i] = std::make_shared<const ScriptFunction>(std::move(*function));
    is_answered[frame.key] = true;
  }
  return answers;
}

void ScriptFunctions::TakeIn() {
  // A function that has died may be made again at its old address.
  constexpr int64_t kPause = 20 * kMillisecond;
  const auto done = std::exchange(answers_, nullptr);
  Answers* answers = done->result();
  const int64_t retry_ns = MonotonicNow() + kPause;
  for (size_t i = 0; i < sent_->size(); ++i) {
    Entry& entry = entries_[(*sent_)[i].frame.key];
    entry.is_asked = false;
    entry.retry_ns = retry_ns;
    if (!answers || !(*answers)[i] || entry.function) continue;
    entry.function = std::move((*answers)[i]);
    const NamedFrame& frame = entry.function->frame;
    entry.identity = MixWords({HashOf(frame.function), HashOf(frame.file), frame.function_line});
    bytes_ += BytesOf(*entry.function);
  }
  for (const Question& question : next_) entries_[question.frame.key].is_asked = true;
  sent_ = nullptr;
}

const ScriptFunction* ScriptFunctions::Find(const SeenFrame& frame) const {
  const Entry* entry = entries_.Find(frame.key);
  return entry ? entry->function.get() : nullptr;
}

LocationId ScriptFunctions::LocationOf(const SeenFrame& frame, uint32_t line) {
  const Entry* entry = entries_.Find(frame.key);
  if (!entry || !entry->function) return Unknown();
  Tables& tables = host_.tables();
  LocationId& location = locations_.In(tables)[MixWords({entry->identity, line})];
  if (location != 0) return location;
  Frame defined = DefineFrame(entry->function->frame, tables);
  defined.line = line;
  return location = tables.AddLocation(
             {.kind = FrameKind::kInterpreted, .frames = {&defined, 1}, .has_symbol = true});
}

}  // namespace isoprof
