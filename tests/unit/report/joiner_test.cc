// Several recordings as one.
#include "profile/joiner.h"

#include <gmock/gmock.h>

#include "base/units.h"
#include "profile/spans/span_summary.h"
#include "store/file/reader.h"
#include "store/file/writer.h"
#include "tests/support/profile_builder.h"

namespace isoprof {
namespace {

class Joining : public testing::Test {
 protected:
  // A second of a run, with one sample in it.
  ProfileBuilder& AddFile(int64_t second, int64_t booted_s = 1000) {
    ProfileBuilder& file = files_.emplace_back();
    file.info.start_ns = second * kSecond;
    file.info.end_ns = file.info.start_ns + kSecond;
    file.info.start_unix_ns = (booted_s + second) * kSecond;
    file.AddSample({"main", "work"}).time_ns = file.info.start_ns + 1;
    file.Add([](RecordSink& sink) { sink.OnTally("truncated.no_rule", 2); });
    return file;
  }

  Result<Profile> Join() {
    const auto writer = RecordingWriter::Create(bytes_);
    Joiner joiner(*writer);
    for (const ProfileBuilder& file : files_)
      ISOPROF_TRY(
          joiner.Add(*Profile::Load(file), "file " + std::to_string(file.info.start_ns / kSecond)));
    joiner.Finish();
    ISOPROF_TRY(writer->Finish());
    ISOPROF_ASSIGN(source_, OpenRecording(bytes_, "joined"));
    ISOPROF_TRY(joiner.CheckApart(*source_));
    return Profile::Load(*source_);
  }

  std::deque<ProfileBuilder> files_;
  MemoryBytes bytes_;
  std::unique_ptr<RecordSource> source_;
};

TEST_F(Joining, PiecesInAnyOrderMakeOneRunWithWholeSpans) {
  for (const int64_t second : {7, 5, 6}) {
    ProfileBuilder& file = AddFile(second);
    const int64_t start_ns = file.info.start_ns;
    file.AddSpan("life", start_ns + kSecond / 2, 10);
    file.AddSpan("life", start_ns, second == 7 ? 100 : kSecond).unfinished = second != 7;
  }
  const Result<Profile> profile = Join();
  ASSERT_TRUE(profile.ok()) << profile.error().message;
  EXPECT_EQ(profile->info().start_unix_ns, 1005 * kSecond);
  EXPECT_EQ(profile->info().end_ns - profile->info().start_ns, 3 * kSecond);
  EXPECT_EQ(profile->totals().samples, 3U);
  EXPECT_EQ(profile->tables().stacks.size(), 3U);
  EXPECT_EQ(profile->tallies().at("truncated.no_rule"), 6U);
  const SpanRow life = SummarizeSpans(*profile)->at(0);
  EXPECT_EQ(life.count, 4U);
  EXPECT_EQ(life.unfinished, 0U);
  EXPECT_EQ(life.max_ns, 2 * kSecond + 100);
}

TEST_F(Joining, TheWallClockPlacesTheRunsOfOtherBoots) {
  AddFile(5);
  AddFile(5, 1100);
  EXPECT_EQ(Join()->info().end_ns, 106 * kSecond);
}

TEST_F(Joining, FilesThatShareSamplesAreRefused) {
  AddFile(5).AddSample({"main", "work"}).time_ns = 6 * kSecond + 1;
  AddFile(6);
  EXPECT_THAT(Join().error().message,
              testing::HasSubstr("has samples that another of the files has too"));
}

TEST_F(Joining, CpuAndWallTimeAreNotAddedUp) {
  AddFile(5);
  AddFile(6).info.mode = Mode::kWall;
  EXPECT_EQ(Join().error().message,
            "cannot add up the CPU time of file 5 and the wall time of file 6");
}

}  // namespace
}  // namespace isoprof
