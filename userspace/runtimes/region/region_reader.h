// The reader of a VM that links the library. The VM's region has its isolates, tags, interpreter
// frames, generated code and events.
#pragma once

#include <array>
#include <cstdint>

#include "runtimes/jit_code.h"
#include "runtimes/region/anchor_check.h"
#include "runtimes/region/described_frames.h"
#include "runtimes/region/region_events.h"
#include "runtimes/region/table_readers.h"

namespace isoprof {

class RegionReader final : public VmReader {
 public:
  RegionReader(VmHost& host, RegionContext& context, RegionView region,
               TimelineReader::Start start);

  const RegionView& region() const { return region_; }

  // Starts to read the VM's own frames, once it has described them. The backend must know the
  // region.
  void LookForFrameLayout();

  void Foresee(const Capture& capture, CodeMap&) override {
    if (frames_) frames_->Foresee(capture);
  }
  const Errand* Awaits(const Capture& capture, CodeMap&) override {
    return frames_ ? frames_->Awaits(capture) : nullptr;
  }
  void AdvanceTo(int64_t time_ns) override { code_.AdvanceTo(time_ns); }
  std::optional<GeneratedFunction> FunctionAt(uint64_t address) override;
  void Describe(const UnwoundCapture& unwound, Sample& sample,
                std::vector<ScriptFrame>& frames) override;
  LocationId LocationOf(uint64_t address, bool is_in_module) override;

  void BeginRound() override;
  bool EndRound(const ReaderRound& round) override;
  void SendOpenSpans(RecordSink& to, std::optional<int64_t> end_ns) override;
  bool End(int64_t end_ns, const ReaderRound& round) override;

 private:
  LocationId LocationInSource(const JitCode::Function& function, uint64_t offset);
  void ReadIdleTimes(int64_t now_ns, bool even_if_not_due);
  void ReadHeader(bool counts);

  VmHost& host_;
  Tables& tables_;
  RegionContext& context_;
  const RegionView region_;
  RegionNames names_;
  RegionEvents events_;
  AnchorCheck anchors_{host_, region_};
  bool has_seen_layout_ = false;
  std::optional<described::Frames> frames_;
  PerGeneration<FlatMap<LocationId>> code_lines_;  // by a hash of the frame
  CodeReader code_reader_;
  JitCode code_;
  IdleReader idle_;
  int64_t idle_read_ns_ = MonotonicNow();
  int64_t idle_due_ns_ = 0;
  std::array<uint64_t, ISOPROF_TALLY_COUNT> tallies_{};
  uint64_t snapshot_request_ = 0;
  bool has_ended_ = false;
};

}  // namespace isoprof
