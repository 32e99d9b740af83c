#include "export/export.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <set>

#include "base/text.h"
#include "recording/reader.h"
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
  for (const char* file : {"a.c", "b.c"}) {
    const LocationId location = builder.AddLocation(
        {}, {{builder.String("inner"), builder.String(file)}, {builder.String("outer")}});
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
  std::string packed = ExportOf(builder, Format::kChromeGzip).bytes;

  std::string unpacked(plain.size(), '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(unpacked.data()),
                  .avail_out = static_cast<uInt>(unpacked.size())};
  ASSERT_EQ(inflateInit2(&stream, 15 + 16), Z_OK);
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  inflateEnd(&stream);
  EXPECT_TRUE(unpacked == plain);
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
