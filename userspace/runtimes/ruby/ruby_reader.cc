#include "runtimes/ruby/ruby_reader.h"

#include <algorithm>

#include "runtimes/excerpt_memory.h"
#include "runtimes/ruby/iseqs.h"
#include "runtimes/ruby/tick.h"
#include "symbols/function_parts.h"

namespace isoprof::ruby {
namespace {

class RubyReader final : public ScriptReader {
 public:
  using ScriptReader::ScriptReader;

  // YJIT's methods jump to each other, so all of them run in one native frame. That holds only a
  // few saved registers, and then the return address. ZJIT's call each other, and keep frame
  // pointers, which the unwinder follows by itself.
  std::optional<PointerStep> StepOut(const Capture& capture, CodeMap& code, bool is_leaf,
                                     Cursor& at) override {
    constexpr uint64_t kLargestFrame = 256;
    if (!is_reading() || code.At(at.pc - !is_leaf).place) return std::nullopt;
    const StackCopy stack(capture.header.stack_address, capture.stack);
    const std::optional<uint64_t> place = FindReturn(stack, code, at.sp, kLargestFrame);
    if (!place) return std::nullopt;
    // YJIT keeps a frame pointer if it is asked to.
    const bool has_record = at.fp >= at.sp && at.fp < *place;
    at = {stack.Load(*place).value_or(0), *place + 8,
          has_record ? stack.Load(*place - 8).value_or(0) : at.fp};
    return PointerStep::kCaller;
  }

  bool Replace(const UnwoundCapture&, size_t index, std::vector<LocationId>&) override {
    return has_frames_ && is_jit_[index];
  }

 private:
  const Build& build() const { return static_cast<const Build&>(interpreter()); }

  Reading Begin() override {
    const uint64_t mjit_switch = build().mjit_switch != 0 ? build().mjit_switch + bias() : 0;
    return {WriteRecipe(build().layout, mjit_switch),
            std::make_shared<IseqDescriber>(build().layout)};
  }

  bool IsInLoop(const UnwoundFrame& frame) const { return IsIn(loop_, frame.address); }
  bool Interprets(const UnwoundFrame& frame) const override {
    return IsIn(loop_.end != 0 ? loop_ : build().entry, frame.address);
  }

  // A JIT's code is in no file, and Ruby or more such code has called it.
  void FindJitFrames(std::span<const UnwoundFrame> frames) {
    is_jit_.assign(frames.size(), false);
    for (size_t i = frames.size(); i-- > 1;)
      is_jit_[i - 1] = !frames[i - 1].place && (is_jit_[i] || IsOwn(frames[i]));
  }

  std::optional<RuntimeIsolate> DescribeChains(const UnwoundCapture& unwound,
                                               const std::vector<Chain>& chains, Sample&,
                                               std::vector<ScriptFrame>& frames) override {
    has_frames_ = !chains.empty() && !chains[0].frames.empty();
    if (chains.empty()) return std::nullopt;
    const Chain& chain = chains[0];
    for (size_t i = 0; i < chain.frames.size() && loop_.end == 0; ++i) {
      if (const ScriptFunction* function = functions().Find(chain.frames[i]))
        loop_ = FunctionAround(function->handler);
    }
    FindJitFrames(unwound.frames);
    // All the JITs save the pc only before a call.
    const bool is_compiled =
        FindAnchors(unwound.frames, chain.head.flags & kHasMjit) && !(chain.head.flags & kIsInC);
    if (is_compiled)
      Note(
          "Ruby: under its JIT, the running method has no line, and the methods that it has "
          "inlined "
          "count as their callers");
    calls_.clear();
    for (const SeenFrame& frame : chain.frames) {
      const uint64_t pc = frame.position / kPcScale;
      const bool is_stale = is_compiled && &frame == chain.frames.data();
      const bool is_entry = frame.position & kIsEntry;
      // `require` makes such a frame for a library in C.
      if (pc == 0 && is_entry && !is_stale) continue;
      const ScriptFunction* function = functions().Find(frame);
      // The pc has passed the instruction, unless the function has not begun.
      const uint32_t line =
          !function || is_stale
              ? 0
              : function->LineAt(std::max<uint64_t>((pc - function->code) / 8, 1) - 1);
      calls_.push_back({functions().LocationOf(frame, line), is_entry});
    }
    if (!chain.is_whole) frames.emplace_back();
    const bool has_root =
        chain.is_whole && !unwound.capture.Has(ISOPROF_CAPTURE_CAPPED | ISOPROF_CAPTURE_SHORTENED);
    AddCalls(calls_, anchors_, has_root ? std::optional<size_t>(0) : std::nullopt, frames);
    return RactorOf(unwound.capture, chain.head);
  }

  RuntimeIsolate RactorOf(const Capture& capture, const ChainHead& head) const {
    if (head.context == 1) return {1, "main"};
    TargetMemory copied = MemoryOfExcerpts(capture.findings);
    std::string name = ReadString(build().layout, copied, head.words[0]).value_or("");
    return {head.context,
            name.empty() ? "ractor " + std::to_string(head.context) : std::move(name)};
  }

  FunctionRange FunctionAround(uint64_t address) const {
    return RangeAround(build().functions, address - bias()).value_or(FunctionRange());
  }

  // Each run has a frame of vm_exec, which may have no symbol. It is known as the caller of the
  // interpreter's loop. Returns whether a JIT's code is what runs the newest one. That of MJIT
  // lies in libraries, so while it is on, any code but Ruby's own may be.
  bool FindAnchors(std::span<const UnwoundFrame> frames, bool has_mjit) {
    constexpr size_t kMostCallers = 4;
    const auto begins_run = [&](const UnwoundFrame& frame) {
      return std::ranges::any_of(
          callers_, [&](const FunctionRange& caller) { return IsIn(caller, frame.address); });
    };
    for (size_t i = 1; i < frames.size() && callers_.size() < kMostCallers; ++i) {
      if (IsInLoop(frames[i - 1]) && IsOwn(frames[i]) && !begins_run(frames[i]))
        callers_.push_back(FunctionAround(frames[i].address));
    }
    anchors_.clear();
    bool is_compiled = false;
    for (size_t i = 0; i < frames.size(); ++i) {
      if (anchors_.empty() && (is_jit_[i] || (has_mjit && !IsOwn(frames[i])))) is_compiled = true;
      if (!begins_run(frames[i]) || (i != 0 && begins_run(frames[i - 1]))) continue;
      const bool calls_code = i != 0 && (IsInLoop(frames[i - 1]) || is_jit_[i - 1]);
      anchors_.push_back(frames[i - calls_code].sp);
    }
    return is_compiled;
  }

  FunctionRange loop_;  // vm_exec_core, into which every instruction points
  std::vector<FunctionRange> callers_;
  // Of the capture that is being described.
  bool has_frames_ = false;
  std::vector<bool> is_jit_;  // by native frame
  std::vector<ScriptCall> calls_;
  std::vector<uint64_t> anchors_;
};

}  // namespace

std::unique_ptr<VmReader> MakeRubyReader(VmHost& host) {
  return std::make_unique<RubyReader>(host);
}

}  // namespace isoprof::ruby
