#include "runtimes/region/described_frames.h"

#include <algorithm>

#include "model/findings.h"
#include "runtimes/region/frame_describer.h"
#include "runtimes/region/frame_recipe.h"

namespace isoprof::described {

Frames::Frames(VmHost& host, const isoprof_frame_layout& layout, const void* owner)
    : host_(host),
      at_(layout),
      loop_(reinterpret_cast<uintptr_t>(layout.loop)),
      functions_(host, std::make_shared<LayoutDescriber>(layout)) {
  host.AnnounceDescribedFrames();
  const isoprof_recipe recipe = WriteRecipe(layout);
  recipe_id_ = recipe.id;
  if (const Status set = host.SetRecipe(owner, recipe); !set.ok()) trouble_ = set.error().message;
  if (recipe.id == 0) trouble_ = "its layout has too many offsets";
}

std::vector<Chain> Frames::ChainsIn(const Capture& capture) const {
  return ChainsOf(FindingsOf(capture.findings, recipe_id_));
}

const Errand* Frames::Awaits(const Capture& capture) {
  if (const Errand* looking = loop_.LookUp(host_)) return looking;
  const std::vector<Chain> chains = ChainsIn(capture);
  if (chains.empty()) return nullptr;
  if (!memory_) memory_.emplace(host_);
  if (const Errand* opening = memory_->Awaits()) return opening;
  return functions_.Awaits(capture, chains, memory_->source());
}

void Frames::Describe(const UnwoundCapture& unwound, std::vector<ScriptFrame>& frames) {
  if (!trouble_.empty()) host_.tables().Note("a VM's frames cannot be read: " + trouble_);
  const std::vector<Chain> chains = ChainsIn(unwound.capture);
  const auto loop = std::ranges::find_if(
      unwound.frames, [&](const UnwoundFrame& frame) { return loop_.Holds(frame.address); });
  if (loop != unwound.frames.end() && chains.empty()) {
    frames.push_back({loop->sp, functions_.Unknown()});
    if (++without_root_ >= 100)
      host_.tables().Note(
          "a VM's loop ran with no frames to read; each of its threads must call "
          "isoprof_set_frame_root");
  }
  if (chains.empty()) return;
  // Frames outlast the calls of the loop, as those of a fiber that has yielded do.
  if (loop_.is_known() && loop == unwound.frames.end() && unwound.is_whole) {
    if (in_loop_ == 0 && !chains[0].frames.empty() && ++outside_loop_ >= 300)
      host_.tables().Note(
          "a VM had frames while its threads were in no call of its layout's `loop`, so they are "
          "not shown; check that it is the function that runs them, and is not inlined or cloned");
    return;
  }
  ++in_loop_;

  std::vector<Stretch> stretches(1);
  for (const Chain& chain : chains) {
    if (const uint64_t ceiling = stretches.back().ceiling; ceiling != UINT64_MAX)
      stretches.push_back({{}, ceiling});
    Stretch& stretch = stretches.back();
    stretch.frames.insert(stretch.frames.end(), chain.frames.begin(), chain.frames.end());
    // A fiber that lies on the native stack has all its runs below it. Its resumer has those above,
    // unless one call of the loop runs both.
    const uint64_t fiber = chain.head.words[0];
    const auto is_run_above = [&](const UnwoundFrame& frame) {
      return frame.sp > fiber && loop_.Holds(frame.address);
    };
    if (fiber > stretch.floor && unwound.capture.CopyAround(fiber) &&
        (!unwound.is_whole || std::ranges::any_of(unwound.frames, is_run_above)))
      stretch.ceiling = fiber;
  }
  if (!chains.back().is_whole) frames.emplace_back();
  for (size_t at = stretches.size(); at-- > 0;) AddStretch(unwound, stretches[at], frames);
}

void Frames::AddStretch(const UnwoundCapture& unwound, const Stretch& stretch,
                        std::vector<ScriptFrame>& frames) {
  const std::vector<SeenFrame>& seen = stretch.frames;
  std::vector<ScriptCall> calls;
  for (size_t at = 0; at < seen.size(); ++at) {
    const bool is_newest = at == 0 && stretch.floor == 0 && !(seen[at].extra & kCallsNative);
    const LocationId place = PlaceOf(unwound.capture, seen[at], is_newest);
    // A call that begins or ends counts for its caller.
    if (place == 0 && is_newest && seen.size() > 1 && IsCaughtSeldom()) continue;
    if (place == 0) CountUnreadable();
    const bool is_entry =
        at + 1 == seen.size() || seen[at].extra & kIsEntry || seen[at + 1].extra & kCallsNative;
    calls.push_back({place != 0 ? place : functions_.Unknown(), is_entry});
  }
  if (!loop_.is_known()) {
    for (size_t at = calls.size(); at-- > 0;)
      frames.push_back(
          {seen[at + seen.size() - calls.size()].extra / kFrameFlags, calls[at].location});
    return;
  }
  std::vector<uint64_t> anchors;
  for (const UnwoundFrame& frame : unwound.frames) {
    if (frame.sp > stretch.floor && frame.sp < stretch.ceiling && loop_.Holds(frame.address))
      anchors.push_back(frame.sp);
  }
  // Only the newest runs of a fiber that has yielded get native frames again.
  const auto runs = static_cast<size_t>(std::ranges::count_if(calls, &ScriptCall::is_entry));
  const bool has_root =
      unwound.is_whole || (!unwound.frames.empty() && unwound.frames.back().sp > stretch.ceiling);
  const std::optional<size_t> surplus =
      has_root ? std::optional(runs - std::min(runs, anchors.size())) : std::nullopt;
  if (anchors.empty()) anchors.push_back(stretch.ceiling);
  AddCalls(calls, anchors, surplus, frames);
}

// If it is often so, the pointers are bad, and the caller must not get the time.
bool Frames::IsCaughtSeldom() { return ++half_made_ <= 3 + in_loop_ / 4; }

void Frames::CountUnreadable() {
  if (++unreadable_ < 50 || 10 * unreadable_ < in_loop_) return;
  host_.tables().Note(
      "many of a VM's frames are [unknown], since a path of its frame layout led to memory that "
      "cannot be read, or a pc lay outside its code; check `function`, `pc` and the fields of a "
      "function, and that a text inside a struct has 0 for its bytes");
}

LocationId Frames::PlaceOf(const Capture& capture, const SeenFrame& frame, bool is_newest) {
  if (frame.key == kNoFunction) return 0;
  const ScriptFunction* function = functions_.Find(frame);
  if (!function) return 0;
  if (at_.pc.count == 0)
    return functions_.LocationOf(frame, frame.position <= INT32_MAX ? frame.position : 0);
  const std::optional<uint32_t> line = LineAt(*function, frame.position);
  if (!line) return 0;
  return functions_.LocationOf(frame, is_newest && at_.flags & ISOPROF_PC_IS_LOCAL
                                          ? LineInRegisters(capture, *function)
                                          : *line);
}

std::optional<uint32_t> Frames::LineAt(const ScriptFunction& function, uint64_t pc) const {
  const uint64_t position =
      at_.code.count != 0 ? (pc - function.code) / std::max(at_.instruction_size, 1U) : pc;
  if (position > function.end) return std::nullopt;
  return function.LineAt(position - (position != 0 && at_.flags & ISOPROF_PC_IS_NEXT));
}

// A register that points at the very start may hold the code's address, and not the pc.
uint32_t Frames::LineInRegisters(const Capture& capture, const ScriptFunction& function) const {
  uint32_t found = 0;
  for (const uint64_t value : capture.header.registers) {
    const uint32_t line = value != function.code ? LineAt(function, value).value_or(0) : 0;
    if (line != 0 && found != 0 && line != found) return 0;
    if (line != 0) found = line;
  }
  return found;
}

}  // namespace isoprof::described
