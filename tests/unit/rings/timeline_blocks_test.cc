// The timeline's blocks, between the real writers and readers. What is asserted holds however the
// threads interleave.
#include <gtest/gtest.h>

#include <atomic>
#include <map>
#include <random>
#include <thread>

#include "in_target/timeline/event_writer.h"
#include "runtimes/region/timeline_reader.h"

namespace isoprof {
namespace {

// An event's value is its serial number on its thread. Its text and isolate follow from that.
std::string TextOfSerial(uint64_t serial) {
  return std::string(serial * 7919 % 700, static_cast<char>('a' + serial % 26));
}
uint64_t IsolateOfSerial(uint64_t serial) { return serial / 5 % 3; }

void WriteSerial(EventWriter& writer, uint64_t serial) {
  std::string items;
  AppendItem(items, 0, ISOPROF_ITEM_STRING, TextOfSerial(serial));
  writer.Write({.stream = 1, .value = serial}, IsolateOfSerial(serial), items);
}

class CheckingReader final : private RawEventSink {
 public:
  explicit CheckingReader(const VmTables& vm)
      : view_(*RegionView::Open(std::move(*vm.region.memory().Share()))) {}

  bool Read(uint64_t max_blocks) { return reader_.Read(*this, max_blocks); }
  uint64_t blocks_lost() const { return reader_.blocks_lost(); }
  uint64_t events_lost() const { return reader_.events_lost(); }

  uint64_t kept = 0;
  std::map<uint32_t, uint64_t> last_serials;  // by tid

 private:
  void OnThread(uint32_t tid, std::string_view) override { tid_ = tid; }
  void OnIsolate(uint64_t isolate, std::string_view) override { isolate_ = isolate; }
  void OnEvent(const RawEvent& event) override {
    const uint64_t serial = event.record.value;
    ASSERT_GT(serial, std::exchange(last_serials[tid_], serial));
    ASSERT_EQ(isolate_, IsolateOfSerial(serial));
    ASSERT_EQ(event.items.size(), 1U);
    ASSERT_EQ(event.items[0].value, TextOfSerial(serial));
    ++kept;
  }

  const RegionView view_;
  TimelineReader reader_{view_, "all", TimelineReader::Start::kInProcess};
  uint32_t tid_ = 0;
  uint64_t isolate_ = 0;
};

class TimelineBlocks : public testing::Test {
 protected:
  TimelineBlocks() { vm.streams.Get("stream"); }

  isoprof_slot& SlotOf(uint32_t tid) {
    vm.region->slots[tid].state.tid = tid;
    return vm.region->slots[tid];
  }

  VmTables vm{std::move(*OwnRegion::Create())};
  std::mt19937 random{1};
};

TEST_F(TimelineBlocks, ReadersAtTheirOwnPacesEachGetEveryEventWholeAndInOrder) {
  constexpr uint32_t kWriters = 3;
  constexpr uint64_t kEach = 20'000;
  CheckingReader quick(vm), slow(vm);
  std::atomic<uint32_t> finished = 0;
  std::vector<std::thread> threads;
  for (uint32_t tid = 1; tid <= kWriters; ++tid) {
    threads.emplace_back([&, tid] {
      std::mt19937 own_random(tid);
      EventWriter writer(vm, SlotOf(tid));
      for (uint64_t serial = 1; serial <= kEach; ++serial) {
        WriteSerial(writer, serial);
        if (own_random() % 100 == 0) writer.CloseBlock();
      }
      ++finished;
    });
  }
  for (; finished < kWriters; std::this_thread::yield()) {
    quick.Read(ISOPROF_MAX_BLOCKS);
    slow.Read(random() % 3);
  }
  for (std::thread& thread : threads) thread.join();
  for (CheckingReader* reader : {&quick, &slow}) {
    EXPECT_TRUE(reader->Read(ISOPROF_MAX_BLOCKS));
    EXPECT_EQ(reader->kept, kWriters * kEach);
    EXPECT_EQ(reader->blocks_lost(), 0U);
    EXPECT_EQ(reader->events_lost(), 0U);
  }
}

TEST_F(TimelineBlocks, AReaderThatLagsPastTheQuotaCountsWhatItMissed) {
  CheckingReader reader(vm);
  EventWriter writer(vm, SlotOf(1));
  uint64_t written = 0;
  // Each block has one event, so that blocks and events can be added up.
  for (const uint64_t lag : {0, ISOPROF_MAX_BLOCKS - 500, 0, 0, 0, int{ISOPROF_MAX_BLOCKS}, 0}) {
    for (uint64_t count = lag + random() % 500; count > 0; --count) {
      WriteSerial(writer, ++written);
      writer.CloseBlock();
    }
    reader.Read(random() % 200);
  }
  EXPECT_TRUE(reader.Read(ISOPROF_MAX_BLOCKS));
  EXPECT_GT(reader.blocks_lost(), 0U);
  EXPECT_EQ(reader.kept + reader.blocks_lost(), written);
  EXPECT_EQ(reader.last_serials[1], written);
}

TEST_F(TimelineBlocks, LostEventsAreCountedExactlyFromTheReadersStart) {
  EventWriter writer(vm, SlotOf(1));
  uint64_t written = 0;
  const auto write_blocks = [&](uint64_t blocks) {
    for (; blocks > 0; --blocks) {
      WriteSerial(writer, ++written);
      writer.CloseBlock();
      for (uint64_t count = 1 + random() % 4; count > 0; --count) WriteSerial(writer, ++written);
    }
  };
  // The reader starts, and later falls behind, in the middle of a block.
  write_blocks(100);
  const uint64_t before = written;
  CheckingReader reader(vm);
  for (const uint64_t blocks : {3, ISOPROF_MAX_BLOCKS + 700, 50, ISOPROF_MAX_BLOCKS + 1}) {
    write_blocks(blocks);
    reader.Read(100);
  }
  EXPECT_TRUE(reader.Read(ISOPROF_MAX_BLOCKS));
  EXPECT_GT(reader.events_lost(), 2 * reader.blocks_lost());
  EXPECT_EQ(reader.kept + reader.events_lost(), written - before);

  vm.region->header.events_closed = 0;
  reader.Read(1);
  EXPECT_EQ(reader.events_lost(), reader.blocks_lost()) << "as with a library that does not count";
}

}  // namespace
}  // namespace isoprof
