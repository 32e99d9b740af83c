// Jitdumps, perf maps and Chrome traces at their limits.
#include "runtimes/code_logs/code_log.h"
#include "runtimes/traces/trace_reader.h"
#include "tests/support/raw_bytes.h"
#include "tests/unit/limits/limits.h"

namespace isoprof {
namespace {

TEST_F(Limits, NeitherLogKeepsAnEntryThatIsTooLong) {
  const auto unexpected = [](const LoggedCode&) { ADD_FAILURE(); };
  JitdumpReader jitdump;
  PerfMapReader map;
  jitdump.Feed(JitdumpHeader() + BytesOf(0, int{64 * kMiB + 1}, uint64_t{0}), unexpected);
  EXPECT_EQ(jitdump.bad_entries(), 1U);
  const std::string piece(32 << 10, 'a');
  for (int i = 0; i < 64; ++i) {
    jitdump.Feed(piece, unexpected);
    map.Feed(piece, unexpected);
  }
  ExpectPeakBelow(kMiB);
}

TEST_F(Limits, AJitdumpsNamesAndLinesAreCut) {
  constexpr uint64_t kStart = 0x1000;
  LoggedCode found;
  JitdumpReader().Feed(
      JitdumpHeader() + JitdumpRecord(2, 1, BytesOf(kStart, UINT64_MAX) + std::string(kMiB, '\0')) +
          JitdumpRecord(
              0, 1, BytesOf(7, 7, kStart, kStart, kStart, kStart) + std::string(5000, 'x') + '\0'),
      [&](LoggedCode code) { found = std::move(code); });
  EXPECT_EQ(found.name.size(), kMaxCodeNameBytes);
  EXPECT_EQ(found.lines.size(), 16'384U);
}

class EndlessTrace : public Limits, public testing::WithParamInterface<const char*> {};

TEST_P(EndlessTrace, IsDamagedAfterItsWholeEvents) {
  const std::string piece = GetParam();
  const EndlessBytes file(R"([{"ph":"I","ts":1},)" + std::string(piece == "x" ? "\"" : ""), piece);
  int events = 0;
  EXPECT_EQ(ReadChromeTrace(file, [&](const TraceEvent&) { ++events; })->how,
            TraceEnd::How::kDamaged);
  EXPECT_EQ(events, 1);
  EXPECT_LT(file.bytes_read, 17 * kMiB);
  ExpectPeakBelow(256 * kMiB);
}

INSTANTIATE_TEST_SUITE_P(Limits, EndlessTrace, testing::Values("[", "x", "[],\n\n\n\n\n\n\n\n"));

// Each value in an array has a copy of the array's key, so a span is far larger than its text.
TEST_F(Limits, ATracesOpenSpansAreBoundedInBytes) {
  std::string span = R"({"ph":"B","ts":1,"args":{")" + std::string(2000, 'k') + R"(":[0)";
  for (int i = 0; i < 40; ++i) span += ",0";
  std::string text = "[";
  for (int i = 0; i < 2000; ++i) text += span + "]}},";
  uint64_t events = 0;
  const auto end = ReadChromeTrace(MemoryBytes(text), [&](const TraceEvent& event) {
    EXPECT_EQ(event.arguments.size(), 32U);
    EXPECT_EQ(event.arguments[0].first.size(), 1024U);
    ++events;
  });
  EXPECT_GT(events, 900U);
  EXPECT_EQ(events + end->bad_events, 2000U);
  ExpectPeakBelow(48 * kMiB);
}

}  // namespace
}  // namespace isoprof
