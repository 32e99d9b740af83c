#include "runtimes/lua/lua_reader.h"

#include <map>

#include "runtimes/lua/protos.h"
#include "runtimes/lua/tick.h"

namespace isoprof::lua {
namespace {

class LuaReader final : public ScriptReader {
 public:
  using ScriptReader::ScriptReader;

  void OnFramesDescribed() override { Retire(); }

 private:
  const Build& build() const { return static_cast<const Build&>(interpreter()); }
  const Layout& layout() const { return build().layout; }

  Reading Begin() override {
    const auto origin = std::make_shared<Origin>();
    host().files().Post([origin, pid = host().pid()](const TargetFiles::View& view) {
      return *origin = {view->WorkingFolderOf(pid), view->StartTimeOf(pid)}, true;
    });
    return {WriteRecipe(layout()), std::make_shared<ProtoDescriber>(layout(), origin)};
  }

  bool Interprets(const UnwoundFrame& frame) const override {
    return IsIn(build().loop, frame.address);
  }

  std::optional<RuntimeIsolate> DescribeChains(const UnwoundCapture& unwound,
                                               const std::vector<Chain>& chains, Sample&,
                                               std::vector<ScriptFrame>& frames) override {
    // A host that links the library, and gives its own frames, knows better.
    if (!unwound.capture.interpreter_frames.empty()) return Retire(), std::nullopt;
    if (chains.empty()) return std::nullopt;
    // The root comes first, since a state that runs no Lua code goes with its resumer.
    for (size_t i = chains.size(); i-- > 0;)
      AddChain(unwound, chains[i], i == 0 ? 0 : chains[i - 1].head.words[0], frames);
    constexpr size_t kMostStates = 100'000;
    if (numbers_.size() >= kMostStates) numbers_.clear();
    uint64_t& number = numbers_[chains[0].head.context];
    if (number == 0) number = ++last_number_;
    return RuntimeIsolate{number, "state " + std::to_string(number)};
  }

  // The state has the native stack from `floor` up to its oldest protected call.
  void AddChain(const UnwoundCapture& unwound, const Chain& chain, uint64_t floor,
                std::vector<ScriptFrame>& frames) {
    const uint64_t ceiling = chain.head.words[0];
    anchors_.clear();
    for (const UnwoundFrame& frame : unwound.frames) {
      if (frame.sp > floor && frame.sp < ceiling && Interprets(frame)) anchors_.push_back(frame.sp);
    }
    calls_.clear();
    for (size_t i = 0; i < chain.frames.size(); ++i)
      calls_.push_back(CallOf(chain, i, i == 0 && floor == 0));
    if (!chain.is_whole) frames.emplace_back();
    // The functions in C before the first one in Lua, such as the host's, lie just below that call.
    size_t inside = calls_.size();
    while (inside > 0 && chain.frames[inside - 1].extra == kIsInC) --inside;
    AddCalls(std::span(calls_).subspan(inside), {&ceiling, 1}, std::nullopt, frames);

    // A coroutine that has yielded has lost the native frames of its older runs.
    const bool is_main = chain.head.context == chain.head.words[1] + layout().state_size;
    const size_t runs = std::ranges::count_if(calls_, &ScriptCall::is_entry) -
                        (inside != 0 && IsAboutToRun(unwound, chain.frames[0]));
    const size_t surplus = !is_main && runs > anchors_.size() ? runs - anchors_.size() : 0;
    const bool has_root =
        chain.is_whole && !unwound.frames.empty() && unwound.frames.back().sp > ceiling;
    // A function in C has called a state that has no protected call, and so was not found.
    const bool hides_state = chain.head.flags & kMetUnprotected && floor == 0 && has_root &&
                             anchors_.size() > runs && !chain.frames.empty() &&
                             chain.frames[0].extra == kIsInC;
    if (hides_state) frames.push_back({anchors_.front(), functions().Unknown()});
    if (anchors_.empty()) anchors_.push_back(ceiling);
    AddCalls(std::span(calls_).first(inside), anchors_,
             has_root ? std::optional(surplus) : std::nullopt, frames);
  }

  ScriptCall CallOf(const Chain& chain, size_t index, bool is_leaf) {
    const SeenFrame& frame = chain.frames[index];
    const ScriptFunction* function = functions().Find(frame);
    // It also has a native frame, so nothing is missing if it has no name.
    if (frame.extra == kIsInC)
      return {function && !function->frame.function.empty() ? functions().LocationOf(frame, 0) : 0};
    // A call that begins or ends has another value in the place of its function.
    const uint64_t position = function ? (frame.position - function->code) / 4 : 0;
    const bool is_torn = frame.key == kNoFunction || (function && position > function->end);
    if (is_torn && is_leaf) return {};
    // In 5.4.0 and 5.4.1, each call has a native frame.
    const bool is_entry = frame.extra != 0 || index + 1 == chain.frames.size() ||
                          chain.frames[index + 1].extra == kIsInC || layout().version == 50400 ||
                          layout().version == 50401;
    if (is_torn || !function) return {functions().Unknown(), is_entry};
    // 5.4 saves its pc only where it may call or fail.
    const bool has_line = layout().is_5_3() || !is_leaf;
    return {functions().LocationOf(
                frame, has_line ? function->LineAt(std::max<uint64_t>(position, 1) - 1) : 0),
            is_entry};
  }

  // Whether C has made the first of the calls, and has yet to enter the interpreter's loop.
  bool IsAboutToRun(const UnwoundCapture& unwound, const SeenFrame& frame) {
    const ScriptFunction* function = functions().Find(frame);
    return calls_[0].is_entry && function && frame.position == function->code &&
           !unwound.frames.empty() && !Interprets(unwound.frames[0]);
  }

  std::map<uint64_t, uint64_t> numbers_;  // by global state
  uint64_t last_number_ = 0;
  std::vector<ScriptCall> calls_;
  std::vector<uint64_t> anchors_;
};

}  // namespace

std::unique_ptr<VmReader> MakeLuaReader(VmHost& host) { return std::make_unique<LuaReader>(host); }

}  // namespace isoprof::lua
