#include "runtimes/cpython/python_reader.h"

#include <algorithm>

#include "runtimes/cpython/gil_holders.h"
#include "runtimes/cpython/objects.h"
#include "runtimes/cpython/threads.h"
#include "runtimes/cpython/tick.h"

namespace isoprof::cpython {
namespace {

constexpr std::string_view kGilTag = "Waiting for the GIL";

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

  // Under -X perf, a code log names a trampoline for each frame that is already shown.
  bool Replace(const UnwoundCapture& unwound, size_t index, std::vector<LocationId>&) override {
    const std::span<const UnwoundFrame> frames = unwound.frames;
    return index != 0 && !frames[index].place &&
           std::ranges::any_of(shown_anchors_, [&](uint64_t anchor) {
             return anchor >= frames[index - 1].sp && anchor < frames[index].sp;
           });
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

  std::optional<RuntimeIsolate> DescribeChains(const UnwoundCapture& unwound,
                                               const std::vector<Chain>& chains, Sample& sample,
                                               std::vector<ScriptFrame>& frames) override {
    shown_anchors_.clear();
    const Chain* running = nullptr;
    uint64_t lowest = UINT64_MAX;
    for (const Chain& chain : chains) {
      if (chain.frames.empty()) continue;
      const uint64_t anchor = AddChain(unwound.capture, chain, frames);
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
  uint64_t AddChain(const Capture& capture, const Chain& chain, std::vector<ScriptFrame>& frames) {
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
    const bool has_all_cframes = version < 312 && FollowCframes(capture, chain.head.words[1]);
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
  std::vector<ScriptCall> calls_;
  std::vector<uint64_t> anchors_;
  std::vector<uint64_t> shown_anchors_;  // of the capture that is being described
};

}  // namespace

std::unique_ptr<VmReader> MakePythonReader(VmHost& host) {
  return std::make_unique<PythonReader>(host);
}

}  // namespace isoprof::cpython
