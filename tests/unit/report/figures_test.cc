// Ranges and filters count what lies in them, and the summary counts every frame.
#include <gmock/gmock.h>

#include "base/units.h"
#include "report/report.h"
#include "tests/support/profile_builder.h"

namespace isoprof {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

TEST(Range, ClipsALongSample) {
  ProfileBuilder builder;
  builder.info.mode = Mode::kWall;
  builder.info.start_ns = kSecond;
  builder.info.end_ns = 2 * kSecond;
  Sample& wait = builder.AddSample({"sleep"}, 500 * kMillisecond);
  wait.time_ns = kSecond + 600 * kMillisecond;
  wait.state = ThreadState::kBlocked;
  const auto ms_in = [&](int64_t from_ms, int64_t to_ms) {
    const Filter range{.from_ns = from_ms * kMillisecond, .to_ns = to_ms * kMillisecond};
    return Profile::Load(builder, {range})->totals().weight / kMillisecond;
  };
  EXPECT_EQ(ms_in(50, 150), 50);
  EXPECT_EQ(ms_in(200, 300), 100);
  EXPECT_EQ(ms_in(550, 650), 50);
  EXPECT_EQ(ms_in(0, 1000), 500);
}

TEST(Range, HasEachCountersValueAtItsStart) {
  ProfileBuilder builder;
  builder.info.start_ns = kSecond;
  builder.info.end_ns = 9 * kSecond;
  builder.AddEvent(EventKind::kCounter, "heap", 2 * kSecond).value = 1;
  builder.AddEvent(EventKind::kCounter, "heap", 3 * kSecond).value = 2;
  builder.AddEvent(EventKind::kCounter, "heap", 6 * kSecond).value = 3;
  builder.AddEvent(EventKind::kCounter, "late", 8 * kSecond).value = 4;
  const auto profile = Profile::Load(builder, {{.from_ns = 4 * kSecond, .to_ns = 6 * kSecond}});
  std::map<int64_t, double> values;
  ASSERT_TRUE(
      profile->Walk({.event = [&](const Event& event) { values[event.time_ns] = event.value; }})
          .ok());
  EXPECT_THAT(values, ElementsAre(Pair(5 * kSecond, 2), Pair(6 * kSecond, 3)));
}

TEST(Summary, CountsEveryFrameAndSaysWhichCodeLacksNames) {
  ProfileBuilder builder;
  const LocationId vm =
      builder.AddLocation({.module = builder.AddModule("/lib/libvm.so.1"), .has_symbol = true},
                          {{builder.String("run")}});
  StackId stack = builder.AddStack(0, vm);
  for (const Location& unnamed :
       {Location{.kind = FrameKind::kJit, .address = 1},
        Location{.kind = FrameKind::kJit, .address = 2},
        Location{.module = builder.AddModule("/bin/app"), .address = 3}}) {
    stack = builder.AddStack(stack, builder.AddLocation(unnamed));
  }
  builder.AddSample({}).stack = builder.AddStack(stack, builder.Function("memcpy"));
  const auto profile = Profile::Load(builder);
  EXPECT_THAT(*JsonReport(*profile, {}),
              AllOf(HasSubstr(R"("named": 1,)"), HasSubstr(R"("frames": 5,)"),
                    HasSubstr(R"("named_frames": 2,)")));
  EXPECT_THAT(*TextReport(*profile, {}, 0),
              AllOf(HasSubstr("40.0% of frames, in generated code under libvm.so: it is in no"),
                    HasSubstr("20.0% of frames, in app: it has no symbols")));
}

TEST(Summary, UnderAFilterCountsOnlyWhatPassed) {
  ProfileBuilder builder;
  builder.AddSample({"main"});
  builder.AddSample({std::string(kTruncatedFrame), "deep"}).thread = builder.AddThread("other", 2);
  builder.Add([](RecordSink& sink) { sink.OnTally("truncated.max_depth", 1); });
  const ReportRequest request;
  const auto profile = Profile::Load(builder, {{.threads = {"main"}}});
  EXPECT_THAT(*TextReport(*profile, request, 0),
              AllOf(HasSubstr("0 truncated"), Not(HasSubstr("Counted"))));
  EXPECT_THAT(*JsonReport(*profile, request),
              AllOf(HasSubstr(R"("tallies": {})"),
                    HasSubstr(R"("unfiltered_tallies": {"truncated.max_depth": 1})")));
  EXPECT_THAT(*TextReport(*Profile::Load(builder), {}, 0), HasSubstr("Counted"));
}

}  // namespace
}  // namespace isoprof
