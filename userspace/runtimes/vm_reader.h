// A VM reader knows one source of facts about one target: the library's region, the code logs, or a
// runtime. A target may have several. The draining thread makes every call, so a reader never
// touches a file itself, but sends an errand.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/errands.h"
#include "bpf/recipe.h"
#include "model/capture.h"
#include "model/mapping.h"
#include "model/tables.h"
#include "runtimes/target_files.h"
#include "symbols/binary.h"
#include "unwind/unwinder.h"

namespace isoprof {

// What a runtime has learned from one of its files. All the processes that map the file share it.
struct RuntimeFacts {
  virtual ~RuntimeFacts() = default;
};

struct UnwoundCapture {
  const Capture& capture;
  std::span<const UnwoundFrame> frames;  // the leaf first
  CodeMap& code;
  bool is_whole = false;  // the last frame is the thread's root
};

// What a target offers its readers. A local id is the one that the process itself sees.
class VmHost {
 public:
  virtual ~VmHost() = default;

  virtual Tables& tables() = 0;
  virtual TargetFiles& files() = 0;
  virtual uint32_t pid() const = 0;
  virtual uint32_t local_pid() = 0;
  // What the process's monotonic clock is ahead of ours.
  virtual int64_t clock_offset_ns() = 0;
  // Whether it began during the recording, and so with what Runtime::Prepare() added.
  virtual bool is_new() const = 0;
  // When the recorder first knew of it.
  virtual int64_t begin_ns() const = 0;
  virtual bool has_exited() const = 0;
  // Whether nothing more can come from it. A process whose threads have exited may only seem to
  // end.
  virtual bool is_replaced() const = 0;
  // Later captures have its findings. It takes the place of its owner's earlier recipe, and one
  // with the id 0 stands for none.
  virtual Status SetRecipe(const void* owner, const isoprof_recipe& recipe) = 0;

  // A name that the VM gives a thread takes the place of the system's.
  virtual ThreadId ThreadOf(uint32_t tid, std::string_view vm_name) = 0;
  virtual std::string NameOfThread(uint32_t tid) const = 0;
  // Each gives its argument back if the thread has gone.
  virtual uint32_t TidOf(uint32_t local_tid) = 0;
  virtual uint32_t LocalTidOf(uint32_t tid) = 0;
  // For facts that come long after the samples. `name` serves for a thread that had none.
  virtual ThreadId RecallThread(uint32_t local_tid, std::string_view name) = 0;
  virtual bool HasThread(uint32_t local_tid) = 0;

  // What the target's readers make of a name in a jitdump or perf map.
  virtual NamedFrame NameLoggedCode(std::string_view logged) = 0;
  virtual bool HasLoggedCode() const = 0;

  // Tells all the readers, and those to come, of VmReader::OnFramesDescribed().
  virtual void AnnounceDescribedFrames() {}
  // Looks for the parts of the native function around an address, which may be none. It gives
  // null while no file is known to be there.
  virtual std::shared_ptr<Pending<std::vector<FunctionRange>>> FindFunction(uint64_t /*address*/) {
    return nullptr;
  }
};

// It goes just inside the native frame that holds the stack address `anchor`.
struct ScriptFrame {
  // For one that is known to be older than all the native frames.
  static constexpr uint64_t kAtRoot = UINT64_MAX;

  uint64_t anchor = 0;
  LocationId location = 0;  // 0 says that older frames are missing
};

struct GeneratedFunction {
  uint64_t start = 0;
  bool has_frameless_stubs = false;  // its runtime calls stubs that run in their caller's frame
  size_t source = 0;                 // equal for all tiers of a function; 0 if unknown
};

struct ReaderRound {
  int64_t now_ns = 0;
  int64_t settled_ns = 0;  // no capture from before this is still to come
  bool reads_all = false;  // else a round does a bounded part of the work
};

class VmReader {
 public:
  virtual ~VmReader() = default;

  virtual void OnMapping(const Mapping&) {}
  // For a file that its runtime has claimed, and has learned something from.
  virtual void OnFacts(const std::shared_ptr<const RuntimeFacts>&, const Mapping&) {}
  // A VM has described its own frames to the library.
  virtual void OnFramesDescribed() {}
  virtual void OnThreadExit(uint32_t /*tid*/) {}
  // Whether it tells the frames of generated code apart by itself. The unwinder then follows the
  // frame pointers there, and takes no hints from the code logs.
  virtual bool reads_frames() const { return false; }

  // For a capture that is held behind others, so that one errand can serve them all.
  virtual void Foresee(const Capture&, CodeMap&) {}

  // For each capture, in this order:
  // The errand that must end before it can be read, or null. The recorder holds the capture
  // meanwhile, and goes on without the errand if that is stuck.
  virtual const Errand* Awaits(const Capture&, CodeMap&) { return nullptr; }
  virtual void AdvanceTo(int64_t /*time_ns*/) {}
  // For the unwinder, so they must change nothing.
  virtual std::optional<GeneratedFunction> FunctionAt(uint64_t /*address*/) { return std::nullopt; }
  virtual const FrameRule* RuleAt(uint64_t /*address*/) { return nullptr; }
  // Moves `at` to the caller. It gives nothing if the frame is not its VM's.
  virtual std::optional<PointerStep> StepOut(const Capture&, CodeMap&, bool /*is_leaf*/,
                                             Cursor& /*at*/) {
    return std::nullopt;
  }
  // Adds the isolate and the tags, and the script's frames with the root first.
  virtual void Describe(const UnwoundCapture&, Sample&, std::vector<ScriptFrame>& /*frames*/) {}
  // Adds all that stands in the place of one frame, the leaf first, which may be nothing. Returns
  // false if the frame is not its VM's.
  virtual bool Replace(const UnwoundCapture&, size_t /*frame*/, std::vector<LocationId>&) {
    return false;
  }
  // Names a native frame that no reader has replaced, or gives 0.
  virtual LocationId LocationOf(uint64_t /*address*/, bool /*is_in_module*/) { return 0; }
  // Just after the sink has got it. The capture of a waker makes none.
  virtual void OnSample(const Sample&) {}
  virtual void OnStackInGeneratedCode(const Capture&) {}

  virtual std::optional<NamedFrame> NameLoggedCode(std::string_view) { return std::nullopt; }
  virtual bool HasLoggedCode() const { return false; }

  // Before and after the captures of a round. The second returns false if work remains.
  virtual void BeginRound() {}
  virtual bool EndRound(const ReaderRound&) { return true; }
  // Sends the spans that are open, as ending at `end_ns` or else now.
  virtual void SendOpenSpans(RecordSink& /*to*/, std::optional<int64_t> /*end_ns*/) {}
  // A piece of a long run ends: sends what is known, and gives up on names for samples before
  // `horizon_ns`. Returns the time by which it will have named those until now.
  virtual int64_t Checkpoint(int64_t now_ns, int64_t /*horizon_ns*/) { return now_ns; }

  // Takes the place of EndRound() once the process or the recording has ended, at `end_ns`. Returns
  // whether it has sent all that it can.
  virtual bool End(int64_t /*end_ns*/, const ReaderRound&) { return true; }
  // A reader that says so is kept until the next checkpoint or the recording's end, for Finish().
  // Only at the end, when no ring is left to drain, may that read files.
  virtual bool WantsToFinish() const { return false; }
  virtual void Finish() {}
};

}  // namespace isoprof
