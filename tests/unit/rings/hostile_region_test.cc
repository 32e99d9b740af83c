// Regions that no library would write, at the ends of their quotas.
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "in_target/timeline/event_writer.h"
#include "tests/support/made_up_target.h"

namespace isoprof {
namespace {

class HostileRegion : public testing::Test, public RecordSink {
 protected:
  void Record() {
    MadeUpTarget target(*this);
    ASSERT_TRUE(target.Attach(*vm.region, TimelineReader::Start::kHandedOver));
    target.Round();
    EXPECT_TRUE(target.pipeline().Finish({}).ok());
  }

  void OnEvent(const Event& event) override { threads_with_events.insert(event.thread); }
  void OnTally(std::string_view name, uint64_t total) override {
    tallies[std::string(name)] = total;
  }

  VmTables vm{std::move(*OwnRegion::Create())};
  std::set<ThreadId> threads_with_events;
  std::map<std::string, uint64_t> tallies;
};

TEST_F(HostileRegion, CountsAreHeldToTheQuotas) {
  isoprof_region_header& header = vm.region->header;
  header.stream_count = header.name_bytes = header.slot_count = header.isolate_count =
      header.code_count = header.block_count = UINT32_MAX;
  header.code_changes = header.blocks_opened = header.blocks_closed = UINT64_MAX;
  vm.region->slots[0].state.tid = vm.region->slots[0].spans_used = UINT32_MAX;
  vm.region->blocks[0].used = UINT32_MAX;
  Record();
  EXPECT_TRUE(threads_with_events.empty());
  EXPECT_EQ(tallies["timeline.blocks_lost"], UINT64_MAX);
}

// To ask the system about every known thread for each new one would take minutes.
TEST_F(HostileRegion, EveryBlockMayNameANewThreadOfAnotherNamespace) {
  vm.region.ExpectRecorder("all");
  const auto stream = static_cast<uint8_t>(vm.streams.Get("stream"));
  isoprof_slot& slot = vm.region->slots[0];
  EventWriter writer(vm, slot);
  for (uint32_t i = 1; i <= ISOPROF_MAX_BLOCKS; ++i) {
    slot.state.tid = MadeUpTarget::kPid - i;
    writer.Write({.stream = stream}, 0);
    writer.CloseBlock();
  }
  Record();
  EXPECT_EQ(threads_with_events.size(), ISOPROF_MAX_BLOCKS);
}

}  // namespace
}  // namespace isoprof
