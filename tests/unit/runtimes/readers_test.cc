// The readers of perf maps, jitdumps and Chrome traces, on files as they really come.
#include <gmock/gmock.h>

#include "runtimes/code_logs/code_log.h"
#include "runtimes/traces/trace_reader.h"
#include "runtimes/v8/code_names.h"
#include "tests/support/raw_bytes.h"

namespace isoprof {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

// One byte at a time, as from a file that grows.
std::vector<LoggedCode> Feed(CodeLogReader& reader, std::string_view bytes) {
  std::vector<LoggedCode> codes;
  for (const char& byte : bytes)
    reader.Feed({&byte, 1}, [&](LoggedCode code) { codes.push_back(std::move(code)); });
  return codes;
}

TEST(PerfMap, GoodLinesResolveAndBadOnesAreCounted) {
  PerfMapReader reader;
  const auto codes = Feed(reader,
                          "\xef\xbb\xbf"
                          "0x1000 0X1A int a.B.c(int, long) \r\n\r\n  2000\t10\t\nnot hex\n30g0 10 "
                          "x\nffffffffffffffff 10 wraps\n4000 20 half a na");
  ASSERT_EQ(codes.size(), 2);
  EXPECT_EQ(codes[0].start, 0x1000);
  EXPECT_EQ(codes[0].size, 0x1a);
  EXPECT_EQ(codes[0].name, "int a.B.c(int, long)");
  EXPECT_EQ(codes[1].name, "");
  EXPECT_EQ(reader.bad_entries(), 3);
  EXPECT_TRUE(reader.is_mid_entry());
  EXPECT_EQ(Feed(reader, "me\n").at(0).name, "half a name");
  EXPECT_EQ(Feed(reader, "1 1 " + std::string(100'000, 'x') + "\n").at(0).name.size(),
            kMaxCodeNameBytes);
}

std::string LineEntry(uint64_t address, uint32_t number, const char* file) {
  return BytesOf(address, number, 0) + file + '\0';
}

std::string Jitdump() {
  using U64 = uint64_t;
  return JitdumpHeader() +
         JitdumpRecord(2, 5,
                       BytesOf(U64{0x1000}, U64{3}) + LineEntry(0x1008, 12, "a.js") +
                           LineEntry(0x1000, 11, "a.js") + LineEntry(0x100c, 99, "b.js")) +
         JitdumpRecord(0, 6,
                       BytesOf(7, 7, U64{0x1000}, U64{0x1000}, U64{16}, U64{1}) + "f;\"\n" + '\0' +
                           std::string(16, 'c')) +
         JitdumpRecord(77, 7, "unknown") +
         JitdumpRecord(1, 8, BytesOf(7, 7, U64{0x2000}, U64{0x1000}, U64{0x2000}, U64{16}, U64{1}));
}

TEST(Jitdump, GivesCodeWithItsTimeLinesAndMoves) {
  JitdumpReader reader;
  const auto codes = Feed(reader, Jitdump());
  ASSERT_EQ(codes.size(), 2);
  EXPECT_EQ(codes[0].time_ns, 6);
  EXPECT_EQ(codes[0].name, "f;\"\n");
  EXPECT_EQ(codes[0].file, "a.js");
  EXPECT_THAT(codes[0].lines, ElementsAre(FieldsAre(0, 11), FieldsAre(8, 12), FieldsAre(12, 0)));
  EXPECT_EQ(codes[1].moved_from, 0x1000);
  EXPECT_EQ(codes[1].start, 0x2000);
  EXPECT_FALSE(reader.is_mid_entry());
}

// Of a function at 0x1000.
std::vector<CodeLine> LinesOf(JitdumpReader& reader, const std::vector<std::string>& entries) {
  constexpr uint64_t kStart = 0x1000, kSize = 256;
  std::string lines = BytesOf(kStart, uint64_t{entries.size()});
  for (const std::string& entry : entries) lines += entry;
  const std::string load = BytesOf(7, 7, kStart, kStart, kSize, uint64_t{1}, "f");
  return Feed(reader, JitdumpRecord(2, 5, lines) + JitdumpRecord(0, 6, load)).at(0).lines;
}

TEST(Jitdump, ALineWithNoFileHasThatOfTheEntryBeforeIt) {
  JitdumpReader reader;
  Feed(reader, JitdumpHeader());
  EXPECT_THAT(LinesOf(reader, {LineEntry(0x1000, 1, "a.c"), LineEntry(0x1001, 2, "\xff"),
                               LineEntry(0x1002, 70, "b.h"), LineEntry(0x1003, 71, "\xff")}),
              ElementsAre(FieldsAre(0, 1), FieldsAre(1, 2), FieldsAre(2, 0), FieldsAre(3, 0)));
}

TEST(Jitdump, LinesCountFromAnElfHeaderIfTheEarliestOfAllStandsJustAfterOne) {
  JitdumpReader reader;
  Feed(reader, JitdumpHeader());
  const std::vector<std::string> late = {LineEntry(0x1040, 1, "a.c"), LineEntry(0x1048, 2, "a.c")};
  EXPECT_THAT(LinesOf(reader, late), ElementsAre(FieldsAre(0, 1), FieldsAre(8, 2)));
  EXPECT_THAT(LinesOf(reader, {LineEntry(0x1004, 1, "a.c")}), ElementsAre(FieldsAre(4, 1)));
  EXPECT_THAT(LinesOf(reader, late), ElementsAre(FieldsAre(0x40, 1), FieldsAre(0x48, 2)));
}

TEST(Jitdump, DamageAddsNoCode) {
  for (size_t at = 0; at < Jitdump().size(); ++at) {
    std::string bytes = Jitdump();
    bytes[at] = static_cast<char>(~bytes[at]);
    JitdumpReader reader;
    EXPECT_LE(Feed(reader, bytes).size(), at < 4 ? 0 : 2);
  }
}

// "push rbx; call; pop rbx; ret" has its return address 8, 16 and 8 bytes up.
TEST(Jitdump, UnwindRulesGoToTheNextFunctionOnly) {
  using U64 = uint64_t;
  const auto load = [](U64 at) {
    return JitdumpRecord(0, 6, BytesOf(7, 7, at, at, U64{5}, U64{1}, "f") + "code.");
  };
  JitdumpReader reader;
  const auto codes =
      Feed(reader, JitdumpHeader() + JitdumpUnwindRecord() + load(0x1000) + load(0x2000));
  ASSERT_EQ(codes.size(), 2);
  ASSERT_TRUE(codes[0].rules);
  std::vector<int> offsets;
  for (U64 at = 0; at < 5; ++at) offsets.push_back(RuleAtOffset(*codes[0].rules, at)->cfa_offset);
  EXPECT_THAT(offsets, ElementsAre(8, 16, 16, 16, 8));
  EXPECT_FALSE(codes[1].rules);
}

TEST(V8Code, EveryTierOfAFunctionHasOneName) {
  for (const std::string tier : {"", "~", "^", "+", "*", "o*", "*'", "o+'"}) {
    const NamedFrame frame = NameV8Code("JS:" + tier + "open /app/a b.js:12:34");
    EXPECT_EQ(frame.function, "open") << tier;
    EXPECT_EQ(frame.file, "/app/a b.js");
    EXPECT_EQ(std::pair(frame.function_line, frame.function_column), std::pair(12U, 34U));
  }
  EXPECT_EQ(NameV8Code("JS:o*' /a.js:1:2").function, "(anonymous)");
  EXPECT_EQ(NameV8Code("JS:mix-2-3-liftoff").function, "mix-2");
  EXPECT_EQ(NameV8Code("JS:mix-2-3-turbofan").function, "mix-2");
}

struct Read {
  explicit Read(const std::string& text)
      : end(ReadChromeTrace(MemoryBytes(text),
                            [this](const TraceEvent& event) { events.push_back(event); })) {}

  std::vector<TraceEvent> events;
  Result<TraceEnd> end;
};

const std::string kEvents = R"({"ph":"B","name":"open","pid":1,"tid":2,"ts":1},
  {"ph":"B","name":"span","cat":"a,b","pid":1,"tid":"2","ts":2.5,"args":{"x":1,"data":{"y":"z"}}},
  {"ph":"E","pid":1,"tid":2,"ts":4,"args":{"x":2}}, {"ph":"C","name":"heap","ts":5,"args":{"used":1,"free":2.5}},
  {"ph":"b","name":"async","id":"0x10","ts":6}, {"ph":"s","ts":7}, {"name":"no phase"})";

TEST(ChromeTrace, EveryFormGivesTheSameEvents) {
  using How = TraceEnd::How;
  const std::pair<std::string, How> forms[] = {
      {R"({"other":[{"ph":"I","ts":1}],"traceEvents":[)" + kEvents + "]}", How::kWhole},
      {"\xef\xbb\xbf\r\n[" + kEvents + "]\r\n", How::kWhole},
      {"[" + kEvents + ",\n]", How::kWhole},
      {"[" + kEvents + ",", How::kCutOff},
      {R"({"traceEvents":[)" + kEvents + R"(,{"ph":"X","ts":1,"na)", How::kCutOff},
      {"[" + kEvents + ",?]", How::kDamaged},
      {"[" + kEvents + "," + std::string(1'000'000, '['), How::kDamaged}};
  for (const auto& [text, how] : forms) {
    SCOPED_TRACE(text.substr(0, 1000));
    const Read read(text);
    ASSERT_TRUE(read.end.ok());
    EXPECT_EQ(read.end->how, how);
    EXPECT_EQ(read.end->bad_events, 1);
    ASSERT_EQ(read.events.size(), 5);
    EXPECT_EQ(read.events[0].time_ns, 2500);
    EXPECT_EQ(read.events[0].duration_ns, 1500);
    EXPECT_EQ(read.events[0].arguments.at(0).second, TraceEvent::Value(2));
    EXPECT_EQ(read.events[0].Text("data.y"), "z");
    EXPECT_EQ(read.events[2].name, "heap free");
    EXPECT_EQ(read.events[2].value, 2.5);
    EXPECT_EQ(read.events[3].async_id, 16);
    EXPECT_TRUE(read.events[4].unfinished);
    EXPECT_EQ(read.events[4].duration_ns, 6000);
  }
}

TEST(ChromeTrace, TimesTooFarApartToSubtractAreBad) {
  const Read read(R"([{"ph":"B","ts":-4e15}, {"ph":"X","ts":4e15,"dur":4e15},
                      {"ph":"B","ts":-3e15}, {"ph":"X","ts":3e15,"dur":3e15}])");
  EXPECT_EQ(read.end->bad_events, 2);
  ASSERT_EQ(read.events.size(), 2);
  EXPECT_EQ(read.events[1].duration_ns, 9'000'000'000'000'000'000);
}

TEST(ChromeTrace, ASpanThatEndsBeforeItBeginsIsBad) {
  const Read read(
      R"([{"ph":"B","ts":5}, {"ph":"E","ts":4}, {"ph":"B","ts":6}, {"ph":"E","ts":6}])");
  EXPECT_EQ(read.end->bad_events, 1);
  ASSERT_EQ(read.events.size(), 1);
  EXPECT_EQ(read.events[0].time_ns, 6000);
}

TEST(ChromeTrace, WhatIsNoTraceIsRefused) {
  for (const char* text : {"", "{}", "42", "\x1f\x8b\x08", "name,ts"})
    EXPECT_FALSE(Read(text).end.ok()) << text;
}

}  // namespace
}  // namespace isoprof
