// A VM's region, as the recorder reads it. The input is a series of states, with a round after
// each. A state holds the start of every table.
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
  visit(&region.header.snapshot_request, 8);
  visit(region.streams, 3 * sizeof *region.streams);
  visit(region.readers, offsetof(isoprof_reader, streams));
  visit(region.code_log, 16);
  visit(region.block_log, 16);
  visit(region.names, 160);
  visit(&region.slots[0], offsetof(isoprof_slot, frames));
  for (int i = 0; i < 2; ++i) {
    visit(&region.slots[0].spans[i], offsetof(isoprof_open_span, text) + 8);
    visit(&region.isolates[i], offsetof(isoprof_isolate_entry, name) + 8);
    visit(&region.code[i], offsetof(isoprof_code_entry, name) + 8);
    visit(&region.blocks[i], offsetof(isoprof_block, records) + 256);
  }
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
  for (target.Round(); !input.empty(); target.Round()) TakeState(input, *region);
  Expect(target.pipeline().Finish({}).ok(), "there is no trace to fail");
}

Seeds RegionSeeds() {
  VmTables vm(std::move(*OwnRegion::Create()));
  std::string states;
  const auto keep_state = [&] {
    ForEachWindow(*vm.region, [&](void* start, size_t size) {
      states.append(static_cast<char*>(start), size);
    });
  };
  vm.region.ExpectRecorder("all");
  const auto stream = static_cast<uint8_t>(vm.streams.Get("gc"));
  const uint32_t name = vm.names.Intern("task");
  isoprof_slot& slot = *vm.slots.Take();
  slot.state.tid = MadeUpTarget::kPid;
  slot.state.isolate = vm.isolates.Create("page");
  vm.code.Add(0x1000, 0x100, "jitted");
  EventWriter events(vm, slot);
  events.Begin(stream, 0, 1000, "open");
  std::string items;
  for (const uint16_t type :
       {ISOPROF_ITEM_INT, ISOPROF_ITEM_FLOAT, ISOPROF_ITEM_STRING, ISOPROF_ITEM_NAME})
    AppendItem(items, name, type, "8 bytes.");
  events.Write({0, 0, stream, name, 2000, 3000}, slot.state.isolate, items);
  keep_state();

  events.CloseBlock();
  for (uint8_t kind = 0; kind < ISOPROF_RECORD_ISOLATE; ++kind)
    events.Write({0, kind, stream, name, 4000, 5000}, 0);
  vm.code.Move(0x1000, 0x2000);
  vm.isolates.Destroy(slot.state.isolate);
  keep_state();
  return {'\0' + states, '\1' + states};
}

}  // namespace

const Target kRegion{"region", RunRegion, RegionSeeds};

}  // namespace isoprof::fuzz
