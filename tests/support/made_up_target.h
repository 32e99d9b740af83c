// The recorder's pipeline with no backend, and one process that does not exist. Its region is
// memory that the caller fills.
#pragma once

#include <memory>

#include "tests/replay/replay.h"

namespace isoprof {

class MadeUpTarget {
 public:
  // Above every id that a system gives.
  static constexpr uint32_t kPid = 0x7fff'fff0;

  explicit MadeUpTarget(RecordSink& sink) : replay_(Replay::Source::kTellsAll, &sink) {
    replay_.Run("run " + std::to_string(kPid) + " vm");
  }

  // `region` must outlive this. Returns whether the recorder takes it.
  bool Attach(isoprof_region& region, TimelineReader::Start start) {
    auto memory = std::make_unique<Borrowed>(region);
    if (start != TimelineReader::Start::kHandedOver)
      return pipeline().Attach(kPid, TargetStart::kNow, std::move(memory)).ok();
    if (!pipeline().Attach(kPid, TargetStart::kAtExec).ok()) return false;
    std::vector<HandoverServer::Offer> offers;
    offers.push_back({.pid = kPid, .memory = std::move(memory)});
    pipeline().Round(std::move(offers));
    return true;
  }

  Pipeline& pipeline() { return replay_.pipeline(); }
  void Round() { pipeline().Round({}, true); }

 private:
  struct Borrowed final : SharedMemory {
    explicit Borrowed(isoprof_region& borrowed) : region(borrowed) {}
    char* data() const override { return reinterpret_cast<char*>(&region); }
    size_t size() const override { return sizeof region; }
    bool Commit(const void*, size_t) override { return true; }
    Result<std::unique_ptr<SharedMemory>> Share() const override { return Error{"borrowed"}; }
    void Disown() override {}
    void Advertise() const override {}
    Status HandOver(const std::string&) const override { return Error{"borrowed"}; }

    isoprof_region& region;
  };

  Replay replay_;
};

}  // namespace isoprof
