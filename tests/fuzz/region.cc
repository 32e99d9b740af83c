// A VM's region, as the recorder reads it. The input is a series of states, with a round after
// each. A state holds the start of every table, and a tick that refers to them.
#include <cstddef>

#include "in_target/timeline/event_writer.h"
#include "store/file/writer.h"
#include "tests/fuzz/target.h"
#include "tests/support/made_up_target.h"

namespace isoprof::fuzz {
namespace {

// Calls visit(start, size) for each part of a state.
template <typename Visit>
void ForEachWindow(isoprof_region& region, Visit visit) {
  visit(&region.header, offsetof(isoprof_region_header, tallies) + 8);
  visit(&region.header.snapshot_request, offsetof(isoprof_region_header, anchor_sites) + 16 -
                                             offsetof(isoprof_region_header, snapshot_request));
  visit(region.streams, 3 * sizeof *region.streams);
  visit(region.readers, offsetof(isoprof_reader, streams));
  visit(region.code_log, 16);
  visit(region.block_log, 16);
  visit(region.names, 160);
  visit(&region.slots[0], offsetof(isoprof_slot, frames));
  for (int i = 0; i < 2; ++i) {
    visit(&region.slots[0].spans[i], offsetof(isoprof_open_span, text) + 8);
    visit(&region.isolates[i], offsetof(isoprof_isolate_entry, name) + 8);
    visit(&region.blocks[i], offsetof(isoprof_block, records) + 384);
  }
  for (isoprof_code_entry& code : std::span(region.code, 4)) {
    visit(&code, offsetof(isoprof_code_entry, name) + 24);
    visit(code.name + ISOPROF_CODE_LINK_AT, 8);
  }
}

constexpr uint64_t kTickStack = 0x7000;

struct RegionTick {
  uint64_t pc, isolate;
  uint32_t vm_tag, user_tag;
  isoprof_interpreter_frame frames[2];
};

void SendTick(const RegionTick& tick, Pipeline& pipeline) {
  const uint64_t stack[] = {kTickStack + 16, 0x2010, 0, 0};
  Capture capture{{.time_ns = static_cast<uint64_t>(MonotonicNow()),
                   .weight = 1000,
                   .pid = MadeUpTarget::kPid,
                   .tid = MadeUpTarget::kPid,
                   .flags = ISOPROF_CAPTURE_TOP_KNOWN,
                   .arch = static_cast<uint8_t>(Arch::kX86_64),
                   .registers = {0, 0, 0, 0, 0, 0, kTickStack, kTickStack},
                   .pc = tick.pc,
                   .isolate = tick.isolate,
                   .vm_tag = tick.vm_tag,
                   .user_tag = tick.user_tag,
                   .stack_address = kTickStack,
                   .stack_size = sizeof stack,
                   .interpreter_count = 2},
                  {reinterpret_cast<const char*>(stack), sizeof stack}};
  capture.interpreter_frames = tick.frames;
  pipeline.OnCapture(capture);
}

void TakeState(std::string_view& input, isoprof_region& region) {
  ForEachWindow(region, [&](void* start, size_t size) { TakeBytes(input, start, size); });
  // Full tables take a second to read. The unit tests have those.
  isoprof_region_header& header = region.header;
  for (uint32_t* count : {&header.stream_count, &header.slot_count, &header.isolate_count,
                          &header.code_count, &header.block_count})
    *count %= 8;
  header.blocks_opened %= 8;
}

void RunRegion(std::string_view input) {
  static const OwnRegion region = std::move(*OwnRegion::Create());
  const auto start = static_cast<TimelineReader::Start>(Take<uint8_t>(input) % 3);
  TakeState(input, *region);
  MemoryBytes file;
  const auto writer = RecordingWriter::Create(file);
  MadeUpTarget target(*writer);
  if (!target.Attach(*region, start)) return;
  target.pipeline().OnMapping(MadeUpTarget::kPid, {0x1000, 0x3000});
  while (true) {
    target.Round();
    SendTick(Take<RegionTick>(input), target.pipeline());
    if (input.empty()) break;
    TakeState(input, *region);
  }
  Expect(target.pipeline().Finish({}).ok(), "there is no trace to fail");
}

Seeds RegionSeeds() {
  VmTables vm(std::move(*OwnRegion::Create()));
  std::string states;
  const auto keep_state = [&](const RegionTick& tick) {
    ForEachWindow(*vm.region, [&](void* start, size_t size) {
      states.append(static_cast<char*>(start), size);
    });
    states += BytesOf(tick);
  };
  vm.region.ExpectRecorder("all");
  const auto stream = static_cast<uint8_t>(vm.streams.Get("gc"));
  const uint32_t name = vm.names.Intern("task");
  isoprof_slot& slot = *vm.slots.Take();
  slot.state.tid = MadeUpTarget::kPid;
  slot.state.isolate = vm.isolates.Create("page");
  vm.code.Add(0x1000, 0x100, "jitted", BytesOf("a.vm", 0, 3, 16, 4));
  const uint32_t brief = vm.code.AddBriefName("brief");
  vm.region->header.anchor_sites[0] = 0x1010;
  const RegionTick tick{0x1020,
                        slot.state.isolate,
                        name,
                        brief,
                        {{.anchor = kTickStack + 17, .name = name, .line = 1},
                         {.anchor = kTickStack, .name = brief}}};
  EventWriter events(vm, slot);
  events.Begin(stream, 0, 1000, "open");
  std::string items;
  for (const uint16_t type :
       {ISOPROF_ITEM_INT, ISOPROF_ITEM_FLOAT, ISOPROF_ITEM_STRING, ISOPROF_ITEM_NAME})
    AppendItem(items, name, type, "8 bytes.");
  events.Write({0, 0, stream, name, 2000, 3000}, slot.state.isolate, items);
  keep_state(tick);

  events.CloseBlock();
  for (uint8_t kind = 0; kind <= ISOPROF_RECORD_FLOW_END; ++kind) {
    if (kind != ISOPROF_RECORD_ISOLATE) events.Write({0, kind, stream, name, 4000, 5000}, 0);
  }
  vm.code.Move(0x1000, 0x2000);
  vm.isolates.Destroy(slot.state.isolate);
  keep_state(tick);
  return {'\0' + states, '\1' + states};
}

}  // namespace

const Target kRegion{"region", RunRegion, RegionSeeds};

}  // namespace isoprof::fuzz
