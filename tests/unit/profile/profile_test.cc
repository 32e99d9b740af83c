#include "profile/profile.h"

#include <gtest/gtest.h>

#include <limits>
#include <random>

#include "tests/support/profile_builder.h"

namespace isoprof {
namespace {

using Lines = std::vector<std::string>;

// "ISOLATE|VM TAG|;ROOT;...;LEAF" for each sample.
Lines Describe(const RecordSource& source, const Filter& filter = {}) {
  const Result<Profile> profile = Profile::Load(source, {filter});
  if (!profile.ok()) return {profile.error().message};
  const ProfileTables& t = profile->tables();
  Lines lines;
  const auto add = [&](const Sample& sample) {
    std::string path;
    for (StackId id = sample.stack; id != 0; id = t.stacks.at(id).caller) {
      const ProfileFrame& frame = t.locations.at(t.stacks.at(id).location).frames.at(0);
      path.insert(0, ";" + t.strings.at(t.functions.at(frame.function).name));
    }
    lines.push_back(t.strings.at(t.isolates.at(sample.isolate).name) + "|" +
                    t.strings.at(sample.vm_tag) + "|" + path);
  };
  EXPECT_TRUE(profile->Walk({add}).ok());
  return lines;
}

TEST(Profile, NamesLateAndMergesTwins) {
  ProfileBuilder b;
  const LocationId late = b.AddLocation({});
  b.AddSample({}).stack = b.AddStack(0, late);
  b.AddLocation({.id = late, .has_symbol = true, .vm_tag = b.String("GC")}, {{b.String("f")}});
  b.AddSample({"f"});
  b.AddSample({}).stack = b.AddStack(
      b.AddStack(0, late), b.AddLocation({.module = b.AddModule("/lib/a.so"), .address = 0x1f}));
  EXPECT_EQ(Describe(b), (Lines{"|GC|;f", "||;f", "|GC|;f;a.so+0x1f"}));
  EXPECT_EQ(Profile::Load(b)->tables().stacks.size(), 3U);
  EXPECT_EQ(Profile::Load(b)->totals().named, 2U);
}

TEST(Profile, SurvivesUndefinedIdsAndExtremeNumbers) {
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  ProfileBuilder b;
  b.AddSample({}) = {kMax, kMax, 1000, 1000, 1000, 1000, 1000};
  b.AddSample({}) = {-kMax, kMax, b.AddStack(1000, 1000)};
  b.AddSpan("s", kMax, kMax);
  EXPECT_EQ(Describe(b), (Lines{"||", "||;[truncated];[unknown]"}));
  const auto profile = Profile::Load(b);
  EXPECT_EQ(profile->totals().truncated, 1U);
  EXPECT_GT(profile->totals().weight, 0);
  EXPECT_GT(profile->info().end_ns - profile->info().start_ns, 0);
}

TEST(Profile, AppliesNestedIsolateRunsAndFilters) {
  constexpr int64_t kMs = ProfileBuilder::kPeriodNs;
  ProfileBuilder b;
  for (const char* name : {"a", "b", "c", "d"}) b.AddSample({name});
  b.AddIsolateRun({b.AddIsolate("Inner"), b.MainThread(), Role::kHelper, 2 * kMs, 3 * kMs});
  b.AddIsolateRun({b.AddIsolate("Outer"), b.MainThread(), Role::kMutator, kMs, 4 * kMs});
  EXPECT_EQ(Describe(b), (Lines{"Outer||;a", "Inner||;b", "Outer||;c", "||;d"}));
  EXPECT_EQ(Describe(b, {.isolates = {" inner"}, .threads = {"1"}}), Lines{"Inner||;b"});
  EXPECT_EQ(Describe(b, {.from_ns = 3 * kMs, .to_ns = 4 * kMs}), Lines{"Outer||;c"});
  EXPECT_EQ(Describe(b, {.isolates = {"x\n"}}),
            Lines{"--isolate 'x\\n' matches nothing; there are: Inner, Outer"});
  EXPECT_TRUE(
      Describe(b, {.from_ns = 9 * kMs}).at(0).starts_with("the time range matches nothing"));
}

TEST(Profile, ClipsSpansAndIdleTime) {
  ProfileBuilder b;
  b.AddSpan("crosses", 0, 100);
  b.AddSpan("before", 0, 20);
  b.AddIdleTime({b.AddIsolate("i"), 0, 100, 50});
  const auto profile = Profile::Load(b, {{.from_ns = 20, .to_ns = 60}});
  std::vector<int64_t> times;
  ASSERT_TRUE(profile
                  ->Walk({.event =
                              [&](const Event& e) {
                                times.insert(times.end(), {e.time_ns, e.duration_ns});
                              }})
                  .ok());
  EXPECT_EQ(times, (std::vector<int64_t>{20, 40}));
  EXPECT_EQ(profile->totals().idle_ns.at(1), 20);
}

TEST(Profile, ReplayHoldsOnlyWhatPasses) {
  ProfileBuilder b;
  b.AddSample({"main", "secret"});
  b.AddSample({"main", "shown"}).vm_tag = b.String("GC");
  struct Again final : RecordSource {
    const Profile* profile = nullptr;
    Status Replay(RecordSink& sink) const override { return profile->Replay(sink); }
  } again;
  const auto profile = Profile::Load(b, {{.vm_tags = {"GC"}}});
  again.profile = &*profile;
  EXPECT_EQ(Describe(again), Lines{"|GC|;main;shown"});
  const auto copy = Profile::Load(again);
  for (const std::string& text : copy->tables().strings) EXPECT_NE(text, "secret");
}

TEST(Profile, OrdersThroughScratchAndReportsItsFailure) {
  constexpr int kCount = 60'000;
  ProfileBuilder b;
  b.Add([](RecordSink& sink) {
    std::mt19937_64 random(1);
    for (uint64_t i = 0; i < kCount; ++i) {
      const std::string text = std::to_string(i) + std::string(1000, '.');
      const Argument argument{0, text};
      sink.OnEvent({.time_ns = static_cast<int64_t>(random() % 1000),
                    .duration_ns = static_cast<int64_t>(random() % 3),
                    .text = "t",
                    .async_id = i,
                    .arguments = {&argument, 1}});
    }
  });
  int stores = 0;
  const auto scratch = [&]() -> Result<std::unique_ptr<ByteStore>> {
    if (++stores > 1) return Error{"disk full"};
    return std::make_unique<MemoryBytes>();
  };
  const auto profile = Profile::Load(b, {.scratch = scratch});
  std::tuple<int64_t, int64_t, uint64_t> last{-1, 0, 0};
  int right = 0;
  const auto check = [&](const Event& e) {
    const std::tuple key{e.time_ns, -e.duration_ns, e.async_id};
    right += last < key && e.text == "t" &&
             std::get<std::string_view>(e.arguments[0].value)
                 .starts_with(std::to_string(e.async_id) + ".");
    last = key;
  };
  ASSERT_TRUE(profile->WalkInOrder({.event = check}).ok());
  EXPECT_EQ(right, kCount);
  const Status failed = profile->WalkInOrder({.event = check});
  ASSERT_FALSE(failed.ok());
  EXPECT_EQ(failed.error().message, "disk full");
}

}  // namespace
}  // namespace isoprof
