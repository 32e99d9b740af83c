// Replays a script through the recorder, with no kernel, timer or privilege. A script says what
// happens on a made-up machine, one event a line, and the recorder hears of it at the next `round`.
// Addresses are in hex.
//
//   run PID NAME                    the process is there before the recording
//   attach PID
//   fork PARENT CHILD [PARENT_TID]
//   stranger PID NAME               a process that is no target takes the pid
//   thread PID TID [CREATOR]
//   exec PID NAME
//   name PID TID NAME
//   exit PID [TID]
//   map PID START PATH [END OFFSET INODE GENERATION TIME]     "" is anonymous memory
//   unmap PID START                 no backend tells of this
//   sample PID TID ADDRESS...       the leaf first
//   capture HEX                     a whole capture, as it was saved
//   lost ... found                  changes may be missing in between
//   vm PID ISOLATE                  it makes a region, and is in that isolate from now on
//   handover PID                    it sends that region to the recorder
//   event PID                       it writes an event, if its stream is on
//   write PATH FUNCTION             the file is overwritten in place
//   stick PATH                      opening it blocks
//   round                           the recorder drains, and does all that it can
//
// A line that starts with "-" happens, and its record is lost. A file's function has the file's
// name unless it is overwritten. saved_events.h writes such a script from a real backend.
#pragma once

#include <functional>
#include <istream>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "recorder/pipeline.h"
#include "store/file/writer.h"
#include "tests/replay/machine.h"

namespace isoprof {

class Replay final : private Backend {
 public:
  enum class Source { kTellsAll, kTellsSome };  // as BPF does, and as the fallback does

  // Without `sink`, the records are kept for Result().
  explicit Replay(Source source = Source::kTellsAll, RecordSink* sink = nullptr);
  ~Replay() override;

  Machine& machine() { return *machine_; }
  Pipeline& pipeline() { return pipeline_; }
  // The children, with their parents, of which the recorder would tell a backend that missed them.
  const std::map<uint32_t, uint32_t>& children_made_up() const { return made_up_; }

  // Throws for a line that it does not understand.
  Replay& Run(const std::string& script);
  // Ends the recording after one more round, and gives what DescribeRecording() does.
  std::string Result();

 private:
  using Event = std::function<void(CaptureSink&)>;

  std::string_view name() const override { return "replay"; }
  uint32_t rate_hz() const override { return 0; }
  bool sees_every_change() const override { return source_ == Source::kTellsAll; }
  Status AddTarget(uint32_t, TargetStart) override { return {}; }
  std::optional<std::vector<uint32_t>> ListTargets() override;
  Status SetRegion(uint32_t, const std::shared_ptr<isoprof_region>&) override { return {}; }
  bool MayHaveMissedForks() override { return true; }
  bool MakeUpForFork(uint32_t pid, uint32_t parent) override {
    return made_up_[pid] = parent, false;
  }
  Status SetRate(double) override { return {}; }
  Status WakeOn(intptr_t) override { return {}; }
  Status Start() override { return {}; }
  void Stop() override {}
  void Wait(int64_t timeout_ns) override;
  void Drain(int64_t, CaptureSink& sink) override;

  void Round();
  // Each changes the machine, and gives the event that a backend would report, if any.
  Event Happen(const std::string& verb, std::istream& words);
  Event HappenToProcess(const std::string& verb, uint32_t pid, std::istream& words);
  Event Map(uint32_t pid, std::istream& words);
  Event TakeSample(uint32_t pid, std::istream& words);
  Event HappenToVm(const std::string& verb, uint32_t pid, std::istream& words);

  const Source source_;
  const std::shared_ptr<Machine> machine_ = std::make_shared<Machine>();
  MemoryBytes recording_;
  const std::unique_ptr<RecordingWriter> writer_ = RecordingWriter::Create(recording_);
  std::vector<Event> events_;
  std::vector<HandoverServer::Offer> offers_;
  std::shared_ptr<int64_t> lost_until_ns_;
  std::map<uint32_t, uint32_t> made_up_;
  Pipeline pipeline_;
};

// A line for each sample, as "PID PROCESS/THREAD [ISOLATE]: ROOT ... LEAF" without kernel frames;
// then the count of events, the tallies and the notes.
std::string DescribeRecording(const ByteSource& recording);

}  // namespace isoprof
