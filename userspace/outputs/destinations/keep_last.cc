// The flight recorder: the newest records stay in a window, and are written when someone asks.
#include <algorithm>
#include <utility>

#include "outputs/destinations/pieces.h"
#include "outputs/files/numbering.h"
#include "store/memory/event_buffer.h"

namespace isoprof {
namespace {

class FlightRecorder final : public RunFiles {
 public:
  FlightRecorder(int64_t length_ns, Numbering numbering, bool counts_totals, RunListener& listener)
      : listener_(listener),
        numbering_(std::move(numbering)),
        window_(records_, length_ns, kMaxWindowBytes, {MakeScratchFile}),
        pieces_(records_, counts_totals, listener),
        // A request that waits so long still has its moment in the window.
        vm_requests_(std::min(length_ns / 2, kSecond)) {}

  RecordSink& sink() override { return records_; }

  Status Tend(Recorder& recorder) override {
    pieces_.Tend();
    for (const std::string& reason : recorder.TakeSnapshotRequests())
      Remember(asked_by_vms_, reason);
    if (pieces_.unwritten() < kMostUnwritten &&
        (!asked_.empty() || (!asked_by_vms_.empty() && vm_requests_.IsDue()))) {
      EventBuffer open_spans;
      std::function<bool()> has_names = recorder.Checkpoint(open_spans);
      if (Snapshot(open_spans, std::move(has_names))) pieces_.AwaitNames();
    }
    if (window_.WantsNewSegment()) {
      RecordSink unheard;
      recorder.Checkpoint(unheard);
      ISOPROF_TRY(window_.StartSegment());
      recorder.Forget();
    }
    return {};
  }

  bool AskForSnapshot(const std::string& why) override {
    Remember(asked_, why);
    return true;
  }

  Status Finish(const std::string& why) override {
    pieces_.Finish();
    Remember(asked_, why);
    Snapshot(EventBuffer(), nullptr);
    pieces_.Finish();
    return {};
  }

  std::string Salvage(const Error& cause) override {
    pieces_.Finish();
    (void)Finish("isoprof's failure: " + cause.message);
    return {};
  }

 private:
  // Each holds on to segments that the window has dropped.
  static constexpr size_t kMostUnwritten = 2;

  static void Remember(std::vector<std::string>& reasons, const std::string& why) {
    constexpr size_t kMostReasons = 4;
    if (reasons.size() < kMostReasons && std::count(reasons.begin(), reasons.end(), why) == 0)
      reasons.push_back(why);
  }

  // One that cannot be written does not end the run: the disk may have room for the next.
  bool Snapshot(const EventBuffer& open_spans, std::function<bool()> has_names) {
    std::string why;
    for (std::vector<std::string>* reasons : {&asked_by_vms_, &asked_}) {
      for (const std::string& reason : std::exchange(*reasons, {}))
        why += (why.empty() ? "" : "; ") + reason;
    }
    auto recording = numbering_.Next();
    if (!recording.ok()) {
      listener_.OnProblem(recording.error(), {});
      return false;
    }
    std::unique_ptr<WindowCopy> copy = window_.Copy();
    open_spans.ForEach([&](const Event& span) { copy->tail().OnEvent(span); });
    copy->tail().OnNote("snapshot for: " + why);
    EndedPiece& piece = pieces_.Add();
    piece = {std::move(*recording), std::move(copy), std::move(why), std::move(has_names)};
    return true;
  }

  RunListener& listener_;
  Numbering numbering_;
  Splitter records_;
  Window window_;
  Pieces pieces_;
  Pace vm_requests_;
  std::vector<std::string> asked_;
  std::vector<std::string> asked_by_vms_;
};

}  // namespace

MadeRunFiles KeepLast(int64_t length_ns, const RunFilesOptions& options, RunListener& listener) {
  ISOPROF_ASSIGN(Numbering numbering, Numbering::Start(options.paths, options.output));
  listener.OnRecordingIsAt("What was not in a snapshot is gone.");
  return std::make_unique<FlightRecorder>(length_ns, std::move(numbering), options.counts_totals,
                                          listener);
}

}  // namespace isoprof
