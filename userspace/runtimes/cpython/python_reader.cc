#include "runtimes/cpython/python_reader.h"

#include <algorithm>

#include "runtimes/cpython/gil_holders.h"
#include "runtimes/cpython/objects.h"
#include "runtimes/cpython/threads.h"
#include "runtimes/cpython/tick.h"

namespace isoprof::cpython {
namespace {

constexpr std::string_view kGilTag = "Waiting for the GIL";
// A trace of the JIT and the stub that enters it have no more than this on the native stack.
constexpr uint64_t kMostJitBytes = 512;

bool HoldsAny(std::span<const UnwoundFrame> frames, size_t index,
              std::span<const uint64_t> anchors) {
  return std::ranges::any_of(anchors, [&](uint64_t anchor) {
    return anchor >= frames[index].sp && anchor < frames[index + 1].sp;
  });
}

class CodeDescriber final : public Describer {
 public:
  explicit CodeDescriber(const Layout& layout) : layout_(layout) {}

  isoprof_recipe FingerprintRecipe() const override { return WriteFingerprintRecipe(layout_); }
  std::optional<ScriptFunction> Read(TargetMemory& memory, const SeenFrame& seen) override {
    return Objects(layout_, memory).Code(seen.address);
  }

 private:
  const Layout layout_;
};

class PythonReader final : public ScriptReader {
 public:
  using ScriptReader::ScriptReader;

  void OnThreadExit(uint32_t tid) override { threads_.OnExit(tid); }

  void OnSample(const Sample& sample) override { holders_.OnSample(sample); }

  // Before 3.15, the JIT's code keeps no frame pointer, so its return to the loop is searched for.
  std::optional<PointerStep> StepOut(const Capture& capture, CodeMap& code, bool is_leaf,
                                     Cursor& at) override {
    const std::vector<FunctionRange>* parts = loop_parts_ ? loop_parts_->result() : nullptr;
    if (!parts || code.At(at.pc - !is_leaf).place) return std::nullopt;
    const StackCopy stack(capture.header.stack_address, capture.stack);
    const auto returns_to_loop = [&](uint64_t place) {
      const uint64_t pc = stack.Load(place).value_or(0);
      const auto holds_it = [&](FunctionRange part) { return pc > part.start && pc < part.end; };
      return std::ranges::any_of(*parts, holds_it) &&
             ReturnToLoop(capture, code.At(pc - 1), place, at);
    };
    if (!FindReturn(stack, code, at.sp, kMostJitBytes, returns_to_loop)) return std::nullopt;
    return PointerStep::kCaller;
  }

  // The JIT's code runs frames that are already shown. Under -X perf, a code log names a trampoline
  // for each of those.
  bool Replace(const UnwoundCapture& unwound, size_t index, std::vector<LocationId>&) override {
    const std::span<const UnwoundFrame> frames = unwound.frames;
    return !frames[index].place && ((index != 0 && HoldsAny(frames, index - 1, shown_anchors_)) ||
                                    IsJit(frames, index, shown_anchors_));
  }

  bool EndRound(const ReaderRound&) override { return !TendThreads(); }
  bool End(int64_t, const ReaderRound&) override { return !TendThreads(); }

 private:
  const Build& build() const { return static_cast<const Build&>(interpreter()); }
  const Layout& layout() const { return build().layout; }
  bool TendThreads() { return is_reading() && threads_.Tend(layout(), memory()); }

  Reading Begin() override {
    return {WriteRecipe(layout(), build().runtime + bias()),
            std::make_shared<CodeDescriber>(layout())};
  }

  bool Interprets(const UnwoundFrame& frame) const override {
    return IsIn(build().loop, frame.address);
  }

  // The return address at `place` may be an old one. So this moves `at` only if the frame that it
  // implies has an anchor, and a return address of its own.
  bool ReturnToLoop(const Capture& capture, CodeSite site, uint64_t place, Cursor& at) const {
    constexpr uint64_t kLargestLoopFrame = 4096;
    const StackCopy stack(capture.header.stack_address, capture.stack);
    const std::vector<Chain> chains = ChainsIn(capture);
    const auto try_frame = [&](uint64_t top, uint64_t fp) {
      const auto is_inside = [&](uint64_t anchor) { return anchor > place && anchor < top; };
      const auto has_anchor = [&](const Chain& chain) {
        return is_inside(chain.tail[1]) ||
               std::ranges::any_of(chain.frames, is_inside, &SeenFrame::extra);
      };
      if (top - place > kLargestLoopFrame || !IsOwn(stack.Load(top - 8).value_or(0)) ||
          std::ranges::none_of(chains, has_anchor))
        return false;
      at = {stack.Load(place).value_or(0), place + 8, fp};
      return true;
    };
    if (site.step == CodeSite::Step::kFromSp) return try_frame(place + 8 + site.cfa_offset, at.fp);
    if (site.step != CodeSite::Step::kFromFp) return false;
    // The JIT's code has either saved the loop's frame pointer or left it alone.
    if (try_frame(at.fp + site.cfa_offset, at.fp)) return true;
    for (uint64_t saved = place - 8, fp = 0; saved >= at.sp && stack.Load(saved, fp); saved -= 8) {
      if (try_frame(fp + site.cfa_offset, fp)) return true;
    }
    return false;
  }

  // The compiler moves the way into the JIT to a cold part of the loop, which has no export. Most
  // processes have no generated code, and are spared the search for those parts.
  void FindLoopParts(std::span<const UnwoundFrame> frames) {
    if (!loop_parts_ && layout().may_have_jit() &&
        !std::ranges::all_of(frames, [](const UnwoundFrame& frame) { return frame.place; }))
      loop_parts_ = host().FindFunction(build().loop.start + bias());
  }

  // Whether it is generated code that the loop with one of these anchors has entered. One function
  // may stand between them: a stub, or an instruction's handler in a build with tail calls.
  bool IsJit(std::span<const UnwoundFrame> frames, size_t index,
             std::span<const uint64_t> anchors) const {
    if (frames[index].place || anchors.empty() || !layout().may_have_jit() ||
        host().HasLoggedCode())
      return false;
    for (size_t i = index + 1, between = 0; i + 1 < frames.size() && between <= 1; ++i) {
      if (frames[i].sp - frames[index].sp > kMostJitBytes) break;
      if (!frames[i].place) continue;
      if (!IsOwn(frames[i])) break;
      if (HoldsAny(frames, i, anchors)) return true;
      ++between;
    }
    return false;
  }

  // For the chain whose anchors are at hand.
  bool JitRunsNewestCall(std::span<const UnwoundFrame> frames) const {
    for (size_t i = 0; i < frames.size() && !anchors_.empty() && frames[i].sp < anchors_[0]; ++i) {
      if (IsJit(frames, i, std::span(anchors_).first(1))) return true;
    }
    return false;
  }

  std::optional<RuntimeIsolate> DescribeChains(const UnwoundCapture& unwound,
                                               const std::vector<Chain>& chains, Sample& sample,
                                               std::vector<ScriptFrame>& frames) override {
    FindLoopParts(unwound.frames);
    shown_anchors_.clear();
    const Chain* running = nullptr;
    uint64_t lowest = UINT64_MAX;
    for (const Chain& chain : chains) {
      if (chain.frames.empty()) continue;
      const uint64_t anchor = AddChain(unwound, chain, frames);
      if (!running || anchor < lowest) running = &chain;
      lowest = std::min(lowest, anchor);
      NameThread(unwound.capture, chain, sample);
    }
    holders_.OnCapture(0, 0, 0);
    if (!running) return std::nullopt;
    const std::string_view tag = TagOf(unwound, running->head);
    if (!tag.empty() && sample.vm_tag == 0) sample.vm_tag = host().tables().String(tag);
    holders_.OnCapture(unwound.capture.header.tid, running->tail[2],
                       tag == kGilTag ? running->head.flags & kHolderMask : 0);
    const uint64_t id = running->head.context;
    return RuntimeIsolate{id, id == 0 ? "main" : "interpreter " + std::to_string(id)};
  }

  // Returns its newest anchor.
  uint64_t AddChain(const UnwoundCapture& unwound, const Chain& chain,
                    std::vector<ScriptFrame>& frames) {
    const int version = layout().version;
    calls_.clear();
    anchors_.clear();
    size_t runs = 0;
    for (size_t i = 0; i < chain.frames.size(); ++i) {
      const SeenFrame& frame = chain.frames[i];
      const uint64_t anchor =
          i + 1 < chain.frames.size() ? chain.frames[i + 1].extra : chain.tail[1];
      if (version >= 312 && anchor != 0) anchors_.push_back(anchor);
      calls_.push_back(
          {PlaceOf(frame), version == 310 || (version == 311 ? frame.extra : anchor) != 0});
      runs += calls_.back().is_entry;
    }
    // The JIT saves the place only where other code may ask for it.
    if (calls_[0].location != 0 && JitRunsNewestCall(unwound.frames)) {
      calls_[0].location = functions().LocationOf(chain.frames[0], 0);
      Note("Python: under its JIT, the running function has no line");
    }
    const bool has_all_cframes =
        version < 312 && FollowCframes(unwound.capture, chain.head.words[1]);
    // The tick may have come between the stores that link a generator's frame to its caller's.
    const bool is_whole = chain.is_whole && calls_.back().is_entry && runs + 1 >= anchors_.size();
    if (!is_whole) frames.emplace_back();
    AddCalls(calls_, anchors_,
             is_whole && has_all_cframes ? std::optional<size_t>(0) : std::nullopt, frames);
    shown_anchors_.insert(shown_anchors_.end(), anchors_.begin(), anchors_.end());
    return anchors_.empty() ? UINT64_MAX : anchors_.front();
  }

  // Adds them to the anchors, and returns whether the copy of the stack holds them all.
  bool FollowCframes(const Capture& capture, uint64_t cframe) {
    const StackCopy stack(capture.header.stack_address, capture.stack);
    for (uint64_t previous = 0; stack.Load(cframe + layout().cframe_previous, previous);
         cframe = previous) {
      anchors_.push_back(cframe);
      if (previous <= cframe) break;
    }
    return !capture.Has(ISOPROF_CAPTURE_CAPPED | ISOPROF_CAPTURE_SHORTENED);
  }

  LocationId PlaceOf(const SeenFrame& frame) {
    const ScriptFunction* function = functions().Find(frame);
    if (!function) return functions().Unknown();
    if (function->frame.function.empty()) return 0;
    const uint64_t position = layout().version == 310
                                  ? 2 * static_cast<int64_t>(static_cast<int32_t>(frame.position))
                                  : frame.position - frame.address - layout().code_instructions;
    // A frame that has not begun stands just before its first instruction.
    return functions().LocationOf(frame, position == -uint64_t{2} ? function->frame.function_line
                                                                  : function->LineAt(position));
  }

  void NameThread(const Capture& capture, const Chain& chain, Sample& sample) {
    if (capture.header.thread_name[0] != '\0') return;
    if (capture.header.tid == host().pid()) {
      sample.thread = host().ThreadOf(capture.header.tid, "MainThread");
      return;
    }
    const ScriptFunction* oldest = functions().Find(chain.frames.back());
    if (chain.is_whole && oldest && oldest->frame.function.ends_with("_bootstrap"))
      threads_.OnSample(capture.header.tid, sample.time_ns, chain.tail[0]);
  }

  std::string_view TagOf(const UnwoundCapture& unwound, const ChainHead& head) {
    // A thread waits in the system call futex, whose first argument is then a word of the GIL.
    constexpr int kFirstArgument = 5;
    const isoprof_capture& header = unwound.capture.header;
    const bool is_after_call = unwound.frames.size() > 1 && !IsOwn(unwound.frames[0]);
    if (header.state != static_cast<uint8_t>(ThreadState::kRunning) && is_after_call &&
        header.registers[kFirstArgument] - head.words[0] < static_cast<uint64_t>(layout().gil_size))
      return kGilTag;
    // A finalizer can let other threads run during a collection, which stays its first thread's.
    if (!(head.flags & kCollects)) collectors_.erase(head.context);
    if (!(head.flags & kHoldsGil) || unwound.frames.empty()) return {};
    const auto collector = collectors_.find(head.context);
    if (collector != collectors_.end()) return collector->second == header.tid ? kGcTag : "";
    if (Interprets(unwound.frames[0])) return {};
    collectors_[head.context] = header.tid;
    return kGcTag;
  }

  ThreadNames threads_{host()};
  GilHolders holders_{host().tables()};
  std::map<uint64_t, uint32_t> collectors_;  // by interpreter
  std::shared_ptr<Pending<std::vector<FunctionRange>>> loop_parts_;
  std::vector<ScriptCall> calls_;
  std::vector<uint64_t> anchors_;
  std::vector<uint64_t> shown_anchors_;  // of the capture that is being described
};

}  // namespace

std::unique_ptr<VmReader> MakePythonReader(VmHost& host) {
  return std::make_unique<PythonReader>(host);
}

}  // namespace isoprof::cpython
