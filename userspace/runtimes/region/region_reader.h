// The reader of a VM that links the library. The VM's region has its isolates, tags, interpreter
// frames, generated code and events.
#pragma once

#include <array>
#include <cstdint>

#include "runtimes/jit_code.h"
#include "runtimes/region/region_events.h"
#include "runtimes/region/table_readers.h"

namespace isoprof {

class RegionReader final : public VmReader {
 public:
  RegionReader(VmHost& host, RegionContext& context, RegionView region,
               TimelineReader::Start start);

  const RegionView& region() const { return region_; }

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
  void ReadIdleTimes(int64_t now_ns, bool even_if_not_due);
  void ReadHeader(bool counts);

  Tables& tables_;
  RegionContext& context_;
  const RegionView region_;
  RegionNames names_;
  RegionEvents events_;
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
