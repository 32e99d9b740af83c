// Captures, recordings and exports at their limits.
#include <gmock/gmock.h>

#include "export/shared/sample_tree.h"
#include "model/capture.h"
#include "profile/bounds.h"
#include "profile/catalog.h"
#include "store/file/chunk.h"
#include "store/file/reader.h"
#include "tests/support/profile_builder.h"
#include "tests/support/raw_bytes.h"
#include "tests/unit/limits/limits.h"

namespace isoprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Limits, ACapturesPartsMustFitInIt) {
  const auto parses = [](const isoprof_capture& header) {
    return Capture::Parse(BytesOf(header) + std::string(128 << 10, '\0')).has_value();
  };
  EXPECT_TRUE(parses({.stack_size = 128 << 10, .kernel_count = 127, .interpreter_count = 4096}));
  EXPECT_FALSE(parses({.kernel_count = 128}));
  EXPECT_FALSE(parses({.interpreter_count = 4097}));
  EXPECT_FALSE(parses({.stack_offset = UINT32_MAX - 7, .stack_size = 16}));
  EXPECT_FALSE(parses({.weight = UINT64_MAX}));
}

TEST_F(Limits, AChunkThatIsTooLargeIsNotRead) {
  for (const std::string& sizes : {BytesOf(UINT32_MAX, 1), BytesOf(1, int{kMaxChunkContent + 1})}) {
    const EndlessBytes file(FileHeader() + BytesOf(ChunkKind::kRecords) + sizes);
    const auto source = OpenRecording(file, "test");
    EXPECT_THAT(Profile::Load(**source)->notes(), ElementsAre(HasSubstr("damaged after byte 16")));
    EXPECT_EQ(file.bytes_read, kFileHeaderSize + kChunkHeaderSize);
  }
}

TEST_F(Limits, AStackMayBeAsDeepAsTheLimit) {
  ProfileBuilder b;
  const StackId deepest = b.AddStack(0, b.AddLocation({}, std::vector<Frame>(kMaxProfileDepth)));
  EXPECT_TRUE(Profile::Load(b).ok());
  b.AddStack(deepest, b.Function("one more"));
  EXPECT_THAT(Profile::Load(b).error().message, HasSubstr("limit of 262,144 frames"));
  ExpectPeakBelow(32 * kMiB);
}

TEST_F(Limits, InlinedCallsCountOnceForEachCaller) {
  ProfileBuilder b;
  const LocationId inlined = b.AddLocation({}, std::vector<Frame>(25'000));
  for (int i = 0; i < 1000; ++i) b.AddStack(b.AddStack({std::to_string(i)}), inlined);
  EXPECT_THAT(Profile::Load(b).error().message, HasSubstr("need more than the limit"));
  ExpectPeakBelow(8 * kMiB);
}

TEST_F(Limits, ANameCountsOnceForEachThreadAndIsolate) {
  ProfileBuilder b;
  const StringId name = b.String(std::string(kMaxProfileNameBytes, 'x'));
  b.Add([&](RecordSink& sink) {
    for (uint32_t id = 1; id <= 70'000; ++id) {
      sink.OnThread({id, 1, id, name});
      sink.OnIsolate({id, 1, name, id});
    }
  });
  EXPECT_THAT(Profile::Load(b).error().message, HasSubstr("need more than the limit"));
  ExpectPeakBelow(32 * kMiB);
}

TEST_F(Limits, NamesAndArgumentsAreCut) {
  ProfileBuilder b;
  b.AddSpan(std::string(100'000, 'x'), 0, 1, std::vector<Argument>(2000));
  const Result<Profile> profile = Profile::Load(b);
  std::vector<size_t> sizes;
  const auto measure = [&](const Event& event) {
    sizes = {profile->String(event.name).size(), event.arguments.size()};
  };
  ASSERT_TRUE(profile->Walk({.event = measure}).ok());
  EXPECT_THAT(sizes, ElementsAre(kMaxProfileNameBytes, kMaxProfileArguments));
}

TEST_F(Limits, ATracesTreeStopsGrowing) {
  ProfileBuilder b;
  b.AddStack(0, b.AddLocation({}, std::vector<Frame>(99)));
  const Result<Profile> profile = Profile::Load(b);
  const Tracks tracks(*profile, false);
  SampleTree tree(*profile, tracks, false, 950);
  for (int track = 1; track <= 100; ++track) {
    tree.Leaf(tree.AddRoot(), {.stack = 1});
    EXPECT_EQ(tree.CheckSize().ok(), track < 10);
  }
  EXPECT_LT(tree.next_id(), 1200U);
}

}  // namespace
}  // namespace isoprof
