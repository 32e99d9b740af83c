// The flight recorder: the newest records stay in memory, and are written when someone asks.
#include <algorithm>

#include "cli/destination.h"
#include "cli/pace.h"
#include "cli/pieces.h"
#include "store/memory/event_buffer.h"

namespace isoprof {
namespace {

class FlightRecorder final : public Destination {
 public:
  FlightRecorder(const RecordArguments& arguments, const std::optional<User>& owner)
      : window_(records_, *arguments.keep_last_ns),
        pieces_(arguments, owner, records_),
        // A request that waits so long still has its moment in the window.
        vm_requests_(std::min(*arguments.keep_last_ns / 2, kSecond)) {}

  RecordSink& sink() override { return records_; }

  Status Tend(Recorder& recorder) override {
    pieces_.Tend();
    for (const std::string& reason : recorder.TakeSnapshotRequests())
      Remember(asked_by_vms_, reason);
    if (pieces_.unwritten() < kMostUnwritten &&
        (!asked_.empty() || (!asked_by_vms_.empty() && vm_requests_.IsDue()))) {
      EventBuffer open_spans;
      std::function<bool()> has_names = recorder.Checkpoint(open_spans);
      Snapshot(open_spans, std::move(has_names));
    }
    if (window_.WantsNewSegment()) {
      RecordSink unheard;
      recorder.Checkpoint(unheard);
      ISOPROF_TRY(window_.StartSegment());
      recorder.Forget();
    }
    return {};
  }

  void AskForSnapshot(const std::string& why) override { Remember(asked_, why); }

  Status Finish(const std::string& why) override {
    Remember(asked_, why);
    Snapshot(EventBuffer(), nullptr);
    pieces_.Finish();
    return {};
  }

  void Keep() override {}
  std::string WhereTheRecordingIs() const override { return {}; }
  bool has_failed() const override { return pieces_.has_failed(); }

 private:
  // Each holds on to segments that the window has dropped.
  static constexpr size_t kMostUnwritten = 2;

  static void Remember(std::vector<std::string>& reasons, const std::string& why) {
    constexpr size_t kMostReasons = 4;
    if (reasons.size() < kMostReasons && std::count(reasons.begin(), reasons.end(), why) == 0)
      reasons.push_back(why);
  }

  // One that cannot be written does not end the run: the disk may have room for the next.
  void Snapshot(const EventBuffer& open_spans, std::function<bool()> has_names) {
    std::string why;
    for (std::vector<std::string>* reasons : {&asked_by_vms_, &asked_}) {
      for (const std::string& reason : std::exchange(*reasons, {}))
        why += (why.empty() ? "" : "; ") + reason;
    }
    auto copy = window_.Copy();
    if (!copy.ok()) return pieces_.Fail(copy.error().message);
    auto outputs = pieces_.CreateOutputs();
    if (!outputs.ok()) return pieces_.Fail(outputs.error().message);
    open_spans.ForEach([&](const Event& span) { (*copy)->tail().OnEvent(span); });
    (*copy)->tail().OnNote("snapshot for: " + why);
    pieces_.Add(std::move(*outputs), std::move(*copy), why, std::move(has_names));
  }

  Splitter records_;
  Window window_;
  Pieces pieces_;
  Pace vm_requests_;
  std::vector<std::string> asked_;
  std::vector<std::string> asked_by_vms_;
};

}  // namespace

MadeDestination KeepLast(const RecordArguments& arguments, const std::optional<User>& owner) {
  Splitter unused;
  ISOPROF_TRY(Pieces(arguments, owner, unused).CreateOutputs());
  return std::make_unique<FlightRecorder>(arguments, owner);
}

}  // namespace isoprof
