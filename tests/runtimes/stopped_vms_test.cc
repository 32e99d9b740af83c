// The readers of HotSpot and Dart on the memory of a real VM, whole and damaged.
#include <gmock/gmock.h>

#include "tests/integration/harness.h"
#include "tests/support/stopped_vm.h"

namespace isoprof::test {
namespace {

using testing::Contains;
using testing::StartsWith;

void ExpectToSurviveDamage(StoppedVm& vm) {
  const StoppedVm::Reading right = vm.Read({});
  std::mt19937_64 random(1);  // NOLINT: a failure must be repeatable
  size_t changed = 0;
  for (int round = 0; round < 100; ++round) {
    const StoppedVm::Reading reading = vm.Read(Damage(vm.words(), 300, random));
    EXPECT_FALSE(reading.frames.empty());
    changed += reading != right;
  }
  EXPECT_GT(changed, 10);
}

TEST(JavaMemory, GivesTheStackAndIsSurvivedWhateverItHolds) {
  StoppedVm vm(StillJava(Workload("")));
  const StoppedVm::Reading reading = vm.Read({});
  EXPECT_TRUE(reading.is_whole);
  EXPECT_THAT(reading.frames, Contains(StartsWith("Work.still:")));
  EXPECT_THAT(reading.frames, Contains(StartsWith("java.lang.Thread.run:")));
  EXPECT_EQ(reading.thread, "a worker with a long name, \u03b1");
  ExpectToSurviveDamage(vm);
}

TEST(DartMemory, GivesTheStackAndIsSurvivedWhateverItHolds) {
  StoppedVm vm(StillDart(Workload("")));
  const StoppedVm::Reading reading = vm.Read({});
  EXPECT_TRUE(reading.is_whole);
  EXPECT_THAT(reading.frames, Contains(StartsWith("Mill.both")));
  EXPECT_EQ(reading.frames.back(), "[Stub] InvokeDartCode");
  EXPECT_EQ(reading.isolate + ", " + reading.vm_tag + ", " + reading.user_tag, "main, Dart, still");
  ExpectToSurviveDamage(vm);
}

}  // namespace
}  // namespace isoprof::test
