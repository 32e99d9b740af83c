#include "runtimes/hotspot/java_reader.h"

#include "base/text.h"
#include "runtimes/code_logs/code_log.h"
#include "runtimes/hotspot/stack.h"
#include "runtimes/hotspot/threads.h"
#include "runtimes/launch.h"
#include "runtimes/opened_memory.h"
#include "runtimes/traces/flagged_reader.h"

namespace isoprof::hotspot {
namespace {

// For a thread that runs no Java code. Each does one kind of work, and sleeps otherwise.
std::string_view TagOfThread(std::string_view name) {
  if (StartsWithAny(name, {"C1 CompilerThre", "C2 CompilerThre", "JVMCI"})) return kCompileTag;
  return StartsWithAny(name, {"GC Thread#", "ParGC Thread#", "G1 ", "CMS ", "ZWorker", "ZDriver",
                              "ZDirector", "XWorker", "XDriver", "XDirector", "Shenandoah"})
             ? kGcTag
             : "";
}

class JavaReader final : public FlaggedReader {
 public:
  JavaReader(VmHost& host, const JavaAdditions& added) : FlaggedReader(host), added_(added) {}

  void OnFacts(const std::shared_ptr<const RuntimeFacts>& facts, const Mapping& code) override {
    if (exports_) return;
    exports_ = std::static_pointer_cast<const Exports>(facts);
    bias_ = BiasOf(exports_->text, code);
    memory_.emplace(host());
  }

  void OnThreadExit(uint32_t tid) override {
    if (threads_) threads_->OnExit(tid);
  }

  bool reads_frames() const override { return survey_.has_value(); }

  void Foresee(const Capture& capture, CodeMap&) override {
    if (survey_ && survey_->has_room()) StackOf(capture).NeedSites();
  }

  const Errand* Awaits(const Capture& capture, CodeMap&) override {
    if (const Errand* starting = survey_ ? nullptr : Start(capture)) return starting;
    return survey_ ? survey_->Awaits(capture, [&] { StackOf(capture).NeedSites(); }) : nullptr;
  }

  std::optional<PointerStep> StepOut(const Capture& capture, CodeMap& code, bool is_leaf,
                                     Cursor& at) override {
    if (!Owns(at.pc)) return std::nullopt;
    const PointerStep step = StackOf(capture).StepOut(code, is_leaf, at);
    has_parked_frames_ = has_parked_frames_ || step == PointerStep::kParked;
    return step;
  }

  void Describe(const UnwoundCapture& unwound, Sample& sample, std::vector<ScriptFrame>&) override {
    const uint32_t tid = unwound.capture.header.tid;
    if (threads_) threads_->OnSample(tid, sample.time_ns);
    const auto is_java = [&](const UnwoundFrame& frame) { return Owns(frame.address); };
    if (sample.vm_tag == 0 && sample.state != ThreadState::kBlocked &&
        std::ranges::none_of(unwound.frames, is_java))
      sample.vm_tag = host().tables().String(TagOfThread(host().NameOfThread(tid)));
  }

  bool Replace(const UnwoundCapture& unwound, size_t index,
               std::vector<LocationId>& locations) override {
    const UnwoundFrame& frame = unwound.frames[index];
    if (!Owns(frame.address)) return false;
    locations.push_back(StackOf(unwound.capture).LocationOf(frame, index == 0, host().tables()));
    return true;
  }

  // "int a.B.method(int, long)", or the name of a stub.
  std::optional<NamedFrame> NameLoggedCode(std::string_view logged) override {
    const size_t open = logged.find('(');
    const size_t space = logged.find(' ');
    const std::string_view method =
        space < open && logged.ends_with(')') ? logged.substr(space + 1, open - space - 1) : "";
    return NamedFrame{std::string(method.find('.') != std::string_view::npos ? method : logged)};
  }

  void OnStackInGeneratedCode(const Capture&) override { has_run_java_ = true; }

  bool EndRound(const ReaderRound& round) override {
    if (threads_) threads_->Tend();
    return !survey_ || !(IsYoung(host(), round) || survey_->SawChurnAt(round.now_ns));
  }

  int64_t Checkpoint(int64_t now_ns, int64_t horizon_ns) override {
    Explain();
    return FlaggedReader::Checkpoint(now_ns, horizon_ns);
  }

  bool End(int64_t end_ns, const ReaderRound& round) override {
    FlaggedReader::End(end_ns, round);
    const Errand* naming = threads_ ? threads_->Tend() : nullptr;
    if (naming && naming->StuckFor() < kSecond) return false;
    // The process may be one that runs on, or has only seemed to end.
    if (!host().is_replaced()) return true;
    survey_.reset();
    threads_.reset();
    memory_.reset();
    return true;
  }

  void Finish() override {
    Explain();
    if (added_.map && host().is_new()) RemoveLater(PerfMapPath(host().local_pid()));
  }

 private:
  bool Owns(uint64_t address) const { return survey_ && vm_.layout->HoldsCode(address); }
  JavaStack StackOf(const Capture& capture) { return {*vm_.layout, *survey_, capture}; }

  // The library is loaded some time before the VM has started, if it ever does.
  const Errand* Start(const Capture& capture) {
    if (!memory_ || !vm_.why_unreadable.empty()) return nullptr;
    if (const Errand* opening = memory_->Awaits()) return opening;
    if (!memory_->source()) return vm_.why_unreadable = memory_->trouble(), nullptr;
    if (starting_ && !starting_->is_over()) return starting_.get();
    if (const auto done = std::exchange(starting_, nullptr); done && done->result())
      vm_ = std::move(*done->result());
    if (vm_.layout) {
      survey_.emplace(host(), memory_->source(), std::make_shared<Code>(vm_.layout));
      threads_.emplace(host(), memory_->source(), vm_.layout);
    }
    if (!vm_.name.empty() || !attempts_.IsDue(capture)) return nullptr;
    starting_ = host().files().Post(
        [source = memory_->source(), exports = exports_, bias = bias_](const TargetFiles::View&) {
          TargetMemory memory = Cached(source);
          return ReadVm(memory, *exports, bias);
        });
    return starting_.get();
  }

  void Explain() {
    if (!added_.said.empty()) Note("Java: added " + added_.said + kHowToTurnOff);
    if (std::exchange(has_parked_frames_, false)) {
      Note(
          "Java: a virtual thread that has been parked keeps its older frames in the heap until it "
          "returns to them, so some stacks are partial, and marked [truncated]");
    }
    if (!has_run_java_) return;
    if (vm_.layout && !vm_.layout->knows_all_positions) {
      Note(
          "Java: inlined methods and lines are known only to the nearest safepoint, so the time of "
          "an inlined method may go to its caller or a neighbour; start the JVM with " +
          std::string(kPositionFlags) +
          (host().is_new() && added_.said.empty() ? ", which --runtime-flags adds" : ""));
    }
    const std::string why = exports_ ? vm_.why_unreadable : "it does not describe itself";
    if (why.empty()) return;
    Note((vm_.name.empty() ? "This Java" : vm_.name) + " cannot be read: " + why +
         (host().HasLoggedCode()
              ? ". Its perf map names the compiled methods that were live when it was written"
              : ". Its stacks are whole only with " + std::string(kFrameFlag) +
                    ", and from Java 17 on `jcmd PID Compiler.perfmap` gives names"));
  }

  const JavaAdditions& added_;
  std::shared_ptr<const Exports> exports_;
  uint64_t bias_ = 0;
  std::optional<OpenedMemory> memory_;
  Attempts attempts_;
  std::shared_ptr<Pending<Vm>> starting_;
  Vm vm_;
  std::optional<Survey<Code>> survey_;
  std::optional<Threads> threads_;
  bool has_run_java_ = false;
  bool has_parked_frames_ = false;
};

}  // namespace

std::unique_ptr<VmReader> MakeJavaReader(VmHost& host, const JavaAdditions& added) {
  return std::make_unique<JavaReader>(host, added);
}

}  // namespace isoprof::hotspot
