#include "export/export.h"

#include <gtest/gtest.h>

#include <protozero/pbf_reader.hpp>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "export/perfetto/perfetto_samples.h"
#include "store/file/reader.h"
#include "tests/support/profile_builder.h"
#include "tests/unit/export/exported.h"

namespace isoprof {
namespace {

using Lines = std::multiset<std::string>;

Lines Folded(const RecordSource& source) {
  const std::string text = ExportOf(source, Format::kFolded).bytes;
  Lines lines;
  for (const std::string_view line : Split(text, "\n")) lines.emplace(line);
  return lines;
}

TEST(FormatOfPath, GoesByExtensionInAnyCase) {
  EXPECT_EQ(*FormatOfPath("a.isoprof"), Format::kRecording);
  EXPECT_EQ(*FormatOfPath("a.folded/Trace.JSON"), Format::kChrome);
  EXPECT_EQ(*FormatOfPath("a.Json.GZ"), Format::kChromeGzip);
  EXPECT_EQ(*FormatOfPath("a.folded"), Format::kFolded);
  EXPECT_EQ(*FormatOfPath("a.PFTrace"), Format::kPerfetto);
  EXPECT_EQ(*FormatOfPath("a.pb.gz"), Format::kPprof);
  EXPECT_EQ(*FormatOfPath("a.pprof"), Format::kPprof);
}

TEST(FormatOfPath, ListsTheExtensionsWhenItRefuses) {
  for (const char* path : {"", "json", "a.gz", "a.json.txt"}) {
    const Result<Format> format = FormatOfPath(path);
    ASSERT_FALSE(format.ok()) << path;
    EXPECT_NE(format.error().message.find(".json.gz"), std::string::npos);
  }
}

TEST(DescribeFormats, JoinsExtensionsOfOnePurpose) {
  EXPECT_NE(DescribeFormats().find("), .pb.gz or .pprof (pprof), "), std::string::npos);
}

TEST(HowToOpen, QuotesThePathForAShell) {
  EXPECT_EQ(HowToOpen(Format::kRecording, "a.isoprof"), "isoprof report a.isoprof");
  EXPECT_EQ(HowToOpen(Format::kRecording, "Al's a.isoprof"),
            R"(isoprof report 'Al'\''s a.isoprof')");
}

TEST(Folded, SumsEachPathAndShowsWhatIsMissing) {
  ProfileBuilder builder;
  builder.AddSample({"main", "work"}, 1'000'400);
  builder.AddSample({"main", "work"}, 2'000'400).vm_tag = builder.String("GC");
  builder.AddSample({"main", "read", "vfs_read_[k]"});
  builder.AddSample({"[truncated]", "work"});
  builder.AddSample({});
  builder.AddLoss({9'000'000, 4, 4'000'000});
  EXPECT_EQ(Folded(builder), (Lines{"main;work 3001", "main;read;vfs_read_[k] 1000",
                                    "[truncated];work 1000", "[unknown] 1000", "[lost] 4000"}));
}

TEST(Folded, SpellsOutInlinedCallsAndMergesWhatReadsTheSame) {
  ProfileBuilder builder;
  for (const uint32_t line : {1, 2}) {
    const LocationId location = builder.AddLocation(
        {}, {{builder.String("inner"), builder.String("a.c"), line}, {builder.String("outer")}});
    builder.AddSample({}).stack = builder.AddStack(0, location);
  }
  EXPECT_EQ(Folded(builder), Lines{"outer;inner 2000"});
}

TEST(Folded, KeepsANameInOneFrameOfOneLine) {
  ProfileBuilder builder;
  builder.AddSample({"[u8; 4]\n\x1b\xff"});
  EXPECT_EQ(Folded(builder), Lines{"[u8: 4]\\n\\x1b\xef\xbf\xbd 1000"});
}

TEST(Export, ARecordingReadsBackTheSame) {
  ProfileBuilder builder;
  builder.AddSample({"main", "work"});
  builder.AddLoss({9'000'000, 4, 4'000'000});
  const MemoryBytes bytes(ExportOf(builder, Format::kRecording).bytes);
  const auto recording = OpenRecording(bytes, "test");
  ASSERT_TRUE(recording.ok());
  EXPECT_EQ(Folded(**recording), (Lines{"main;work 1000", "[lost] 4000"}));
}

TEST(Export, GzipHoldsTheSameTrace) {
  ProfileBuilder builder;
  for (int i = 0; i < 5000; ++i) builder.AddSample({"main", "f" + std::to_string(i)});
  const std::string plain = ExportOf(builder, Format::kChrome).bytes;
  EXPECT_TRUE(Gunzip(ExportOf(builder, Format::kChromeGzip).bytes) == plain);
}

TEST(Export, WarnsOfAFormatThatCanHoldNothingOfTheProfile) {
  ProfileBuilder builder;
  builder.AddSpan("task", 0, 1000);
  EXPECT_EQ(ExportOf(builder, Format::kPprof).warnings.size(), 1U);
  EXPECT_EQ(ExportOf(builder, Format::kFolded).warnings.size(), 1U);
  EXPECT_EQ(ExportOf(builder, Format::kPerfetto).warnings.size(), 0U);
}

TEST(Export, AFilterLeavesNoNameOfWhatItLeftOut) {
  ProfileBuilder builder;
  builder.AddSample({"Shown"}).isolate = builder.AddIsolate("chosen");
  const IsolateId other = builder.AddIsolate("secret isolate");
  builder.AddSample({"secret function"}).isolate = other;
  builder.AddSpan("secret span", 0, 1000).isolate = other;
  const Result<Profile> profile = Profile::Load(builder, {.filter = {.isolates = {"chosen"}}});
  ASSERT_TRUE(profile.ok());
  for (const Format format :
       {Format::kChrome, Format::kPerfetto, Format::kPprof, Format::kFolded}) {
    MemoryBytes out;
    ASSERT_TRUE(Export(*profile, format, out).ok());
    const std::string bytes = format == Format::kPprof ? Gunzip(out.bytes()) : out.bytes();
    EXPECT_NE(bytes.find("Shown"), std::string::npos);
    EXPECT_EQ(bytes.find("secret"), std::string::npos);
  }
}

TEST(Pprof, SumsSamplesThatAreAlike) {
  ProfileBuilder builder;
  builder.AddSample({"main", "work"}, 100);
  builder.AddSample({"main", "work"}, 20).vm_tag = builder.String("GC");
  builder.AddSample({"main", "work"}, 3);
  const std::string bytes = Gunzip(ExportOf(builder, Format::kPprof).bytes);
  std::multiset<std::vector<int64_t>> values;
  for (protozero::pbf_reader sample : Fields(bytes, {2})) {
    ASSERT_TRUE(sample.next(2));
    const auto packed = sample.get_packed_int64();
    values.emplace(packed.begin(), packed.end());
  }
  EXPECT_EQ(values, (std::multiset<std::vector<int64_t>>{{2, 103}, {1, 20}}));
  EXPECT_EQ(Fields(bytes, {6}).at(0).length(), 0U) << "the first string must be empty";
}

TEST(Pprof, GivesALineTheFileThatItIsIn) {
  ProfileBuilder builder;
  const StringId own = builder.String("ceval.c");
  const Frame frame{.function = builder.String("Eval"),
                    .file = builder.String("cases.h"),
                    .line = 7,
                    .function_line = 90,
                    .function_file = own};
  builder.AddSample({}).stack = builder.AddStack(0, builder.AddLocation({}, {frame}));
  const std::string bytes = Gunzip(ExportOf(builder, Format::kPprof).bytes);
  const auto number = [](protozero::pbf_reader message, uint32_t field) {
    return message.next(field) ? message.get_uint64() : 0;
  };
  const auto functions = Fields(bytes, {5});
  ASSERT_EQ(functions.size(), 1U);
  EXPECT_EQ(number(functions[0], 1), number(Fields(bytes, {4, 4}).at(0), 1));
  EXPECT_EQ(std::string(Fields(bytes, {6}).at(number(functions[0], 4)).data()), "cases.h");
}

TEST(Perfetto, InternsAStackOnce) {
  ProfileBuilder builder;
  for (int i = 0; i < 100; ++i) builder.AddSample({"main", i % 2 == 0 ? "even" : "odd"});
  const std::string bytes = ExportOf(builder, Format::kPerfetto).bytes;
  EXPECT_EQ(Fields(bytes, {1, 66}).size(), 100U);   // samples
  EXPECT_EQ(Fields(bytes, {1, 12, 7}).size(), 2U);  // stacks
  EXPECT_EQ(Fields(bytes, {1, 12, 6}).size(), 3U);  // frames
}

TEST(Perfetto, UsesSideTracksAgain) {
  ProfileBuilder builder;
  for (uint64_t id = 0; id < 100; ++id) {
    const auto begin_ns = static_cast<int64_t>(1000 * id);
    builder.AddEvent(EventKind::kAsyncBegin, "fetch", begin_ns).async_id = id;
    builder.AddEvent(EventKind::kAsyncEnd, "fetch", begin_ns + 1500).async_id = id;
    builder.AddSpan("crossing", begin_ns, 1500);
  }
  // The recording's, one for the spans that cross, and two for the async work.
  EXPECT_EQ(Fields(ExportOf(builder, Format::kPerfetto).bytes, {1, 60, 2}).size(), 4U);
}

TEST(Perfetto, CountsLongWaitsInLongerPeriods) {
  ProfileBuilder builder;
  builder.info.mode = Mode::kWall;
  Sample& wait = builder.AddSample({"Sleep"}, 2000 * kSecond);
  wait.state = ThreadState::kBlocked;
  EXPECT_EQ(PerfettoPeriod(*Profile::Load(builder)), kMillisecond);
  wait.weight *= 1000;
  EXPECT_EQ(PerfettoPeriod(*Profile::Load(builder)), kSecond);
}

TEST(Export, EveryFormatReportsAFailedWrite) {
  struct FullDisk : ByteSink {
    Status Write(std::string_view) override { return Error{"the disk is full"}; }
  } out;
  ProfileBuilder builder;
  builder.AddSample({"main"});
  const Result<Profile> profile = Profile::Load(builder);
  ASSERT_TRUE(profile.ok());
  for (const Format format : {Format::kRecording, Format::kChrome, Format::kChromeGzip,
                              Format::kPerfetto, Format::kPprof, Format::kFolded, Format::kHtml}) {
    EXPECT_EQ(Export(*profile, format, out).error().message, "the disk is full");
  }
}

}  // namespace
}  // namespace isoprof
