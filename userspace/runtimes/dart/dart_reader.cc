#include "runtimes/dart/dart_reader.h"

#include "runtimes/code_logs/code_log.h"
#include "runtimes/dart/dart_trace_reader.h"
#include "runtimes/dart/isolates.h"
#include "runtimes/dart/stack.h"
#include "runtimes/launch.h"

namespace isoprof::dart {
namespace {

// A brief process may have ended before any of it was read.
constexpr uint64_t kEnoughToTell = 50;

class DartReader final : public DartTraceReader {
 public:
  DartReader(VmHost& host, const DartAdditions& added) : DartTraceReader(host), added_(added) {}

  void OnFacts(const std::shared_ptr<const RuntimeFacts>& facts, const Mapping& code) override {
    if (file_) return;
    file_ = std::static_pointer_cast<const VmFile>(facts);
    bias_ = BiasOf(file_->text, code);
    if (file_->arch == Arch::kX86_64) isolates_.emplace(host(), file_->has_jit);
  }

  void OnMapping(const Mapping& mapping) override {
    constexpr size_t kMostSnapshots = 64;
    const bool is_snapshot = mapping.path.ends_with(".snapshot") || mapping.path.ends_with(".jit");
    if (is_snapshot && snapshots_.size() < kMostSnapshots) snapshots_.push_back(mapping);
  }

  void OnThreadExit(uint32_t tid) override {
    if (isolates_) isolates_->OnThreadExit(tid);
  }

  bool reads_frames() const override { return has_named_code_; }

  void Foresee(const Capture& capture, CodeMap& code) override {
    if (isolates_) isolates_->Foresee(capture);
    if (survey_ && survey_->has_room()) DartStack(*survey_, capture, code).NeedSites(room_);
  }

  const Errand* Awaits(const Capture& capture, CodeMap& code) override {
    // Frames past this depth have no names.
    constexpr size_t kDeepestStack = 8192;
    if (!isolates_) return nullptr;
    if (const Errand* awaited = isolates_->Awaits(capture, code)) return awaited;
    if (!survey_ && isolates_->layout() && file_->has_jit) {
      survey_.emplace(host(), isolates_->memory(),
                      std::make_shared<Code>(isolates_->layout()->heap, file_, bias_));
      room_.resize(kDeepestStack);
    }
    if (!survey_) return nullptr;
    return survey_->Awaits(capture, [&] { DartStack(*survey_, capture, code).NeedSites(room_); });
  }

  std::optional<PointerStep> StepOut(const Capture& capture, CodeMap& code, bool is_leaf,
                                     Cursor& at) override {
    if (!survey_ || !is_leaf) return std::nullopt;
    return DartStack(*survey_, capture, code).StepOutOfLeaf(at);
  }

  void Describe(const UnwoundCapture& unwound, Sample& sample, std::vector<ScriptFrame>&) override {
    const auto is_dart = [&](const UnwoundFrame& frame) {
      return !frame.rule && (!frame.place || unwound.code.IsInsideGeneratedFunction(frame.address));
    };
    const bool runs_dart = std::ranges::any_of(unwound.frames, is_dart);
    dart_samples_ += runs_dart;
    const Tick tick = isolates_ ? isolates_->TickOf(unwound.capture) : Tick();
    // A VM that links the library knows better.
    if (tick.thread == 0 || sample.isolate != 0) return;
    Tables& tables = host().tables();
    std::string_view tag = tick.VmTag(*isolates_->layout());
    // An AOT runtime has no tag for its collector, but nothing else there works for a whole group.
    if (!file_->has_jit && tick.is_hidden && (runs_dart || sample.state != ThreadState::kBlocked))
      tag = kGcTag;
    const Isolates::Running* running = isolates_->RunningIn(unwound.capture, tick, runs_dart);
    if (!running) {
      if (tag == kGcTag || tag == kCompileTag) sample.vm_tag = tables.String(tag);
      return;
    }
    sample.isolate = IdOf(running->isolate);
    sample.role = tick.is_mutator || runs_dart ? Role::kMutator : Role::kHelper;
    sample.vm_tag = tables.String(tag);
    sample.user_tag = tables.String(running->user_tag);
  }

  bool Replace(const UnwoundCapture& unwound, size_t frame,
               std::vector<LocationId>& locations) override {
    if (!survey_) return false;
    const LocationId location =
        DartStack(*survey_, unwound.capture, unwound.code).LocationOf(unwound.frames[frame]);
    if (location == 0) return false;
    locations.push_back(location);
    return has_named_code_ = true;
  }

  // An offset in a snapshot of the JIT's code would say nothing.
  LocationId LocationOf(uint64_t address, bool is_in_module) override {
    const auto holds = [&](const Mapping& in) { return in.start <= address && address < in.end; };
    if (!is_in_module || !file_ || !file_->has_jit || std::ranges::none_of(snapshots_, holds))
      return 0;
    return host().tables().NamedLocation(FrameKind::kJit, "[unknown]", false);
  }

  // "*dart.async_::__run@5048458": a mark for optimized code, the library, the class or "::", and
  // the function.
  std::optional<NamedFrame> NameLoggedCode(std::string_view logged) override {
    if (logged.starts_with('*')) logged.remove_prefix(1);
    if (logged.starts_with("::_")) logged.remove_prefix(3);
    std::string name = WithoutKeys(logged);
    if (const size_t top_level = name.find("_::_"); top_level != std::string::npos)
      name.replace(top_level, 4, ".");
    return NamedFrame{name};
  }

  bool EndRound(const ReaderRound& round) override {
    return !(isolates_ && IsYoung(host(), round)) &&
           !(survey_ && survey_->SawChurnAt(round.now_ns));
  }

  int64_t Checkpoint(int64_t now_ns, int64_t horizon_ns) override {
    Explain();
    return FlaggedReader::Checkpoint(now_ns, horizon_ns);
  }

  bool End(int64_t end_ns, const ReaderRound& round) override {
    FlaggedReader::End(end_ns, round);
    // The process may be one that runs on, or has only seemed to end.
    if (!host().is_replaced()) return true;
    if (isolates_) trouble_ = isolates_->Trouble();
    survey_.reset();
    isolates_.reset();
    room_ = {};
    return true;
  }

  void Finish() override {
    const bool has_timeline = !added_.trace.empty() && MergeTimeline(added_.trace);
    if (!added_.said.empty() && (has_timeline || dart_samples_ != 0))
      Note("Dart: added " + added_.said + kHowToTurnOff);
    if (!added_.trace.empty() && !has_timeline && dart_samples_ >= kEnoughToTell) {
      Note(
          "Dart: a process gave no timeline, so its isolates have no events and no idle time. "
          "`dart` and `dartaotruntime` get the flags only as the command itself. A VM may also "
          "write none if it is killed, calls exit(), is of Dart 2, or is one of several");
    }
    Explain();
    if (added_.map && host().is_new()) RemoveLater(PerfMapPath(host().local_pid()));
  }

 private:
  void Explain() {
    if (dart_samples_ < kEnoughToTell) return;
    if (!file_ || !file_->has_jit) {
      Note(
          "Dart: compiled code has positions only for its calls and loops, so a function's own "
          "time goes to the line, and the inlined function, of the nearest one. Functions that "
          "have the same code are merged, under one of their names");
    }
    if (isolates_) trouble_ = isolates_->Trouble();
    const std::string why = !file_                         ? "its VM is part of another program"
                            : file_->arch != Arch::kX86_64 ? "isoprof reads Dart on x86-64 only"
                                                           : trouble_;
    const bool lacks_names = file_ && file_->has_jit && !has_named_code_;
    if (why.empty() && !lacks_names) return;
    Note("This Dart cannot be read: " +
         (why.empty() ? "its code is not laid out as in the versions that isoprof knows"
                      : why + ". Only its timeline can give isolates") +
         (!lacks_names             ? ""
          : host().HasLoggedCode() ? ". Its perf map names its functions"
                                   : ". For names, start it with " + std::string(kMapFlag)));
  }

  const DartAdditions& added_;
  std::shared_ptr<const VmFile> file_;
  uint64_t bias_ = 0;
  std::vector<Mapping> snapshots_;
  std::optional<Isolates> isolates_;
  std::optional<Survey<Code>> survey_;
  std::vector<UnwoundFrame> room_;
  std::string trouble_;
  uint64_t dart_samples_ = 0;
  bool has_named_code_ = false;
};

}  // namespace

std::unique_ptr<VmReader> MakeDartReader(VmHost& host, const DartAdditions& added) {
  return std::make_unique<DartReader>(host, added);
}

}  // namespace isoprof::dart
