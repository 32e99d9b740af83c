// perf's buffers, filled here as the kernel fills them, and what a sink hears of them.
#include <gmock/gmock.h>
#include <linux/perf_event.h>

#include <cstring>
#include <string>
#include <vector>

#include "backends/ebpf/cpus.h"
#include "backends/ebpf/side_band_buffer.h"
#include "bpf/advert.h"
#include "compat/clock.h"

namespace isoprof {
namespace {

using testing::ElementsAre;

constexpr int64_t kClockOffset = 5;

class MadeUpBuffer {
 public:
  MadeUpBuffer() {
    memory_.page.data_offset = offsetof(Memory, data);
    memory_.page.data_size = sizeof memory_.data;
  }

  // Each of these returns whether the record had room.
  bool Name(uint64_t time_ns, std::string_view name) {
    return Write(PERF_RECORD_COMM, time_ns, {1}, name);
  }
  bool Map(uint64_t time_ns, std::string_view path) {
    return Write(PERF_RECORD_MMAP2, time_ns, {1, 0x1000, 0x1000, 0, 0, 7, 0, 0}, path);
  }

  SideBandBuffer reader{&memory_.page};

 private:
  struct Memory {
    perf_event_mmap_page page;
    char data[32 << 10];
  };

  static std::string Record(uint32_t type, uint64_t time_ns, std::vector<uint64_t> words,
                            std::string_view text) {
    const size_t text_at = 1 + words.size();
    words.insert(words.begin(), 0);
    words.resize(text_at + text.size() / 8 + 1);
    text.copy(reinterpret_cast<char*>(&words[text_at]), text.size());
    words.push_back(time_ns);
    const perf_event_header header{type, 0, static_cast<uint16_t>(words.size() * 8)};
    std::memcpy(words.data(), &header, sizeof header);
    return {reinterpret_cast<const char*>(words.data()), header.size};
  }

  bool Write(uint32_t type, uint64_t time_ns, const std::vector<uint64_t>& words,
             std::string_view text) {
    const std::string bytes = (has_lost_ ? Record(PERF_RECORD_LOST, time_ns, {0}, "") : "") +
                              Record(type, time_ns, words, text);
    has_lost_ =
        memory_.page.data_head + bytes.size() - memory_.page.data_tail >= sizeof memory_.data;
    if (has_lost_) return false;
    for (const char byte : bytes)
      memory_.data[memory_.page.data_head++ % sizeof memory_.data] = byte;
    return true;
  }

  Memory memory_{};
  bool has_lost_ = false;
};

class SideBandTest : public testing::Test, CaptureSink {
 protected:
  std::vector<std::string> Drain() {
    for (MadeUpBuffer& cpu : cpus) cpu.reader.MoveRecordsTo(side_band_);
    side_band_.Send(UINT64_MAX, *this);
    return std::exchange(heard_, {});
  }

  // Seven of these fit in a buffer.
  const std::string long_path = "/" + std::string(4200, 'x');
  MadeUpBuffer cpus[2];
  int64_t gap_until_ns = 0;

 private:
  void OnMapping(uint32_t, const Mapping& mapping) override {
    heard_.push_back(std::to_string(mapping.time_ns + kClockOffset));
  }
  void OnThreadName(uint32_t, uint32_t, std::string_view name) override {
    heard_.emplace_back(name);
  }
  void OnChangesLost(int64_t until_ns) override {
    heard_.emplace_back("gap");
    gap_until_ns = until_ns;
  }
  bool Follows(uint32_t) override { return true; }
  void OnCapture(const Capture&) override {}
  void OnLoss(uint64_t, int64_t) override {}
  void OnFork(uint32_t, uint32_t, uint32_t, uint32_t) override {}
  void OnExec(uint32_t, std::string_view) override {}
  void OnThreadExit(uint32_t, uint32_t) override {}
  void OnProcessGone(uint32_t) override {}
  void OnChangesLostOf(uint32_t, int64_t) override {}
  void OnTally(std::string_view, uint64_t) override {}
  void OnNote(const std::string&) override {}
  void OnLastingNote(const std::string&) override {}

  SideBand side_band_{kClockOffset};
  std::vector<std::string> heard_;
};

TEST_F(SideBandTest, ABufferThatIsReadInTimeHasNoGapAsItWraps) {
  for (uint64_t time = 10; time < 100; time += 2) {
    ASSERT_TRUE(cpus[0].Map(time + 1, long_path) && cpus[1].Map(time, "/lib"));
    EXPECT_THAT(Drain(), ElementsAre(std::to_string(time), std::to_string(time + 1)));
  }
}

TEST_F(SideBandTest, OneOverflowIsOneGapJustAfterTheLastRecordThatHadRoom) {
  for (uint64_t time = 10; time <= 100; time += 10) cpus[0].Map(time, long_path);
  cpus[1].Name(65, "before");
  cpus[1].Name(75, "after");
  const int64_t read_ns = MonotonicNow();
  EXPECT_THAT(Drain(),
              ElementsAre("10", "20", "30", "40", "50", "60", "before", "70", "gap", "after"));
  EXPECT_GE(gap_until_ns, read_ns);
  EXPECT_LE(gap_until_ns, MonotonicNow());
  EXPECT_THAT(Drain(), ElementsAre());
  cpus[0].Name(200, "with the kernel's word of the loss");
  EXPECT_THAT(Drain(), ElementsAre("with the kernel's word of the loss"));
}

TEST_F(SideBandTest, AGapBeginsAtTheFirstLossThoughSmallerRecordsStillFit) {
  for (uint64_t time = 10; time <= 80; time += 10) cpus[0].Map(time, long_path);
  ASSERT_TRUE(cpus[0].Name(90, "small"));
  ASSERT_FALSE(cpus[0].Map(100, long_path));
  EXPECT_THAT(Drain(), ElementsAre("10", "20", "30", "40", "50", "60", "70", "gap", "small"));
  cpus[0].Name(200, "later");
  EXPECT_THAT(Drain(), ElementsAre("later"));
}

TEST_F(SideBandTest, AnAdvertIsNoNameOfAThread) {
  char advert[ISOPROF_ADVERT_BYTES];
  isoprof_write_advert(advert, 0xfe'dcba'9876'5000);
  EXPECT_EQ(isoprof_read_advert(advert), 0xfe'dcba'9876'5000);
  cpus[0].Name(10, advert);
  cpus[0].Name(20, ISOPROF_ADVERT_MARK "abc");
  EXPECT_THAT(Drain(), ElementsAre(ISOPROF_ADVERT_MARK "abc"));
}

TEST(CpuList, HasRangesAndSingleCpus) {
  EXPECT_THAT(ParseCpuList("0-2,8,250-251\n"), ElementsAre(0, 1, 2, 8, 250, 251));
  EXPECT_THAT(ParseCpuList("\n"), ElementsAre());
}

}  // namespace
}  // namespace isoprof
