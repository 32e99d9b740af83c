// The fallback's ring, from its records to samples. The input is a RingState and the records.
#include <cstddef>

#include "backends/signal/ring_reader.h"
#include "in_target/region/own_region.h"
#include "store/file/writer.h"
#include "tests/fuzz/target.h"
#include "tests/support/made_up_target.h"

namespace isoprof::fuzz {
namespace {

struct RingState {
  uint64_t size, cursor, lost_samples, lost_weight, interrupter_ns, wants_allocations;
};

void FillRing(isoprof_region& region, const RingState& state, std::string_view records) {
  constexpr uint64_t kHeader = sizeof(isoprof_ring_record);
  const auto at = [&](uint64_t position) {
    return region.ring + (position & (state.size - 1)) % sizeof region.ring / kHeader * kHeader;
  };
  uint64_t head = state.cursor;
  for (; !records.empty(); head += kHeader) TakeBytes(records, at(head), kHeader);
  for (uint64_t position = state.cursor; position - state.cursor < head - state.cursor;) {
    auto& record = *reinterpret_cast<isoprof_ring_record*>(at(position));
    // The reader would sleep while it waits for a stamp, and open any file that a mapping names.
    record.stamp = ~position;
    if (record.kind == ISOPROF_RING_MAPPING)
      *at(position + kHeader + sizeof(isoprof_ring_mapping)) = '\0';
    position += std::max<uint64_t>(record.size, kHeader);
  }
  region.sampling.head = head;
  region.sampling.ring_size = state.size;
  region.sampling.lost_samples = state.lost_samples;
  region.sampling.lost_weight = state.lost_weight;
  region.header.lost_allocations = state.lost_samples;
  region.header.lost_allocated_bytes = state.lost_weight;
  region.sampling.interrupter_ns = state.interrupter_ns;
}

void RunRing(std::string_view input) {
  static const OwnRegion region = std::move(*OwnRegion::Create());
  const auto state = Take<RingState>(input);
  region->sampling = {.has_interrupter = 1, .head = state.cursor};
  region->header.lost_allocations = region->header.lost_allocated_bytes = 0;
  MemoryBytes file;
  const auto writer = RecordingWriter::Create(file);
  MadeUpTarget target(*writer);
  Expect(target.Attach(*region, TimelineReader::Start::kFromOutside), "the region is taken");
  BackendOptions options{.mode = Mode::kWall};
  if (state.wants_allocations % 2 != 0)
    options = {.measure = {std::string(kAllocationsEvent), Unit::kBytes, 4096}};
  RingReader reader(MadeUpTarget::kPid, {&*region, [](isoprof_region*) {}}, options);
  Expect(reader.Ask().ok(), "the request is taken");
  FillRing(*region, state, input);
  Expect(reader.Drain(MonotonicNow(), target.pipeline()) <= 1, "the ring is at most full");
  Expect(reader.TakeInterrupterTime() >= 0, "time does not run backwards");
  Expect(target.pipeline().Finish({}).ok(), "there is no trace to fail");
}

std::string RingRecord(uint32_t kind, std::string payload) {
  payload.resize((payload.size() + 16) / 16 * 16);
  return BytesOf(isoprof_ring_record{0, static_cast<uint32_t>(16 + payload.size()), kind}) +
         payload;
}

Seeds RingSeeds() {
  constexpr uint64_t kTid = MadeUpTarget::kPid + 1;
  constexpr uint64_t kStack = 0x7000;
  constexpr uint32_t kEnd = sizeof(isoprof_capture) + sizeof(isoprof_findings_place);
  const uint64_t words[] = {kStack + 16, 0x1200, 0x8000, 0x1300};
  // The stack goes on in an excerpt.
  const uint64_t findings[] = {1, ISOPROF_EXCERPT_MARK + 16, 0x8000, 0, 0};
  const isoprof_findings_place place{kEnd + sizeof words, std::size(findings)};
  isoprof_capture capture{.time_ns = 1000,
                          .weight = 1000,
                          .tid = kTid,
                          .flags = ISOPROF_CAPTURE_TOP_KNOWN | ISOPROF_CAPTURE_FINDINGS,
                          .arch = static_cast<uint8_t>(Arch::kX86_64),
                          .pc = 0x1100,
                          .isolate = 1,
                          .vm_tag = 1,
                          .stack_address = kStack,
                          .stack_offset = kEnd,
                          .stack_size = sizeof words,
                          .kernel_offset = kEnd,
                          .kernel_count = 1,
                          .interpreter_offset = kEnd,
                          .interpreter_count = 2};
  capture.registers[6] = capture.registers[7] = kStack;
  const std::string whole = BytesOf(capture, place, words, findings);
  const std::string sample = RingRecord(ISOPROF_RING_CAPTURE, whole);
  const std::string allocation = RingRecord(
      ISOPROF_RING_ALLOCATION, BytesOf(isoprof_ring_allocation{64, kStack + 16}) + whole);
  const std::string mapping =
      RingRecord(ISOPROF_RING_MAPPING, BytesOf(isoprof_ring_mapping{0x1000, 0x2000}));
  const std::string records = mapping + RingRecord(ISOPROF_RING_PADDING, "") +
                              RingRecord(ISOPROF_RING_THREAD_NAME, BytesOf(kTid) + "worker") +
                              sample + sample +
                              RingRecord(ISOPROF_RING_THREAD_EXIT, BytesOf(kTid)) +
                              RingRecord(ISOPROF_RING_NOTE, BytesOf(kTid) + "note");
  return {BytesOf(RingState{4096, 0, 1, 1000, 1000}) + records,
          BytesOf(RingState{4096, 4096 - 96}) + records,
          BytesOf(RingState{4096, 0, 1, 1000, 0, 1}) + mapping + allocation + allocation +
              RingRecord(ISOPROF_RING_FREE, BytesOf(isoprof_ring_free{64, 2000}))};
}

}  // namespace

const Target kRing{"ring", RunRing, RingSeeds};

}  // namespace isoprof::fuzz
