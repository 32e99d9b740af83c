// The recorder's pipeline with no backend, and one process that does not exist. Its region is
// memory that the caller fills.
#pragma once

#include <memory>

#include "compat/clock.h"
#include "recorder/pipeline.h"

namespace isoprof {

class MadeUpTarget {
 public:
  // Above every id that a system gives.
  static constexpr uint32_t kPid = 0x7fff'fff0;

  explicit MadeUpTarget(RecordSink& sink) : pipeline_(sink, {}, backend_) {
    pipeline_.OnThreadName(kPid, kPid, "vm");
  }

  // `region` must outlive this. Returns whether the recorder takes it.
  bool Attach(isoprof_region& region, TimelineReader::Start start) {
    return pipeline_.vms().Add(kPid, std::make_unique<Borrowed>(region), start).ok();
  }

  Pipeline& pipeline() { return pipeline_; }

  void Round() {
    pipeline_.BeginRound(MonotonicNow());
    pipeline_.EndRound(true);
  }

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

  struct NoBackend final : Backend {
    std::string_view name() const override { return "none"; }
    uint32_t rate_hz() const override { return 0; }
    Status AddTarget(uint32_t, TargetStart) override { return {}; }
    Status SetRegion(uint32_t, const std::shared_ptr<isoprof_region>&) override { return {}; }
    Status SetRate(double) override { return {}; }
    Status WakeOn(intptr_t) override { return {}; }
    Status Start() override { return {}; }
    void Stop() override {}
    void Wait(int64_t) override {}
    void Drain(int64_t, CaptureSink&) override {}
  };

  NoBackend backend_;
  Pipeline pipeline_;
};

}  // namespace isoprof
