// No format shows bytes as time.
#include <gmock/gmock.h>

#include "store/file/reader.h"
#include "tests/support/profile_builder.h"
#include "tests/unit/export/trace.h"

namespace isoprof {
namespace {

using testing::HasSubstr;
using testing::Not;

class Bytes : public testing::Test {
 protected:
  Bytes() {
    builder.info.measure = {"page-faults", Unit::kBytes, 4096};
    builder.AddSample({"main", "Grow"}, 4096);
    builder.AddSample({"main", "Grow"}, 2 << 20);
  }

  ProfileBuilder builder;
};

TEST_F(Bytes, AreWholeInFoldedStacks) {
  EXPECT_EQ(ExportOf(builder, Format::kFolded).bytes, "main;Grow 2101248\n");
}

TEST_F(Bytes, AreTheUnitOfPprof) {
  const std::string bytes = Gunzip(ExportOf(builder, Format::kPprof).bytes);
  EXPECT_THAT(bytes, AllOf(HasSubstr("page-faults"), HasSubstr("bytes")));
  EXPECT_THAT(bytes, Not(HasSubstr("nanoseconds")));
  auto values = Fields(bytes, {2}).at(0);
  ASSERT_TRUE(values.next(2));
  const auto packed = values.get_packed_int64();
  EXPECT_THAT(std::vector<int64_t>(packed.begin(), packed.end()), testing::Contains(2101248));
}

TEST_F(Bytes, AreNoCpuProfileInChrome) {
  const Trace trace(builder);
  EXPECT_THAT(trace.times, testing::IsEmpty());
  EXPECT_THAT(trace.exported.bytes, HasSubstr("2101248"));
  EXPECT_EQ(trace.exported.warnings.size(), 1U);
}

TEST_F(Bytes, KeepTheirUnitInARecording) {
  const MemoryBytes file(ExportOf(builder, Format::kRecording).bytes);
  const auto source = OpenRecording(file, "exported");
  EXPECT_EQ(Profile::Load(**source)->info().measure.Describe(),
            "page-faults, a sample for each 4.00 KB");
  EXPECT_NE(file.bytes().substr(0, 16),
            ExportOf(ProfileBuilder(), Format::kRecording).bytes.substr(0, 16));
}

}  // namespace
}  // namespace isoprof
