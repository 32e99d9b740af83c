// Readers on the memory of a real VM, whole and damaged.
#include <gmock/gmock.h>

#include "tests/runtimes/support.h"
#include "tests/support/stopped_vm.h"

namespace isoprof::test {
namespace {

using testing::Contains;
using testing::StartsWith;

void ExpectToSurviveDamage(StoppedVm& vm, size_t most_words, bool has_leaf = true) {
  const StoppedVm::Reading right = vm.Read({});
  std::mt19937_64 random(1);  // NOLINT: a failure must be repeatable
  size_t changed = 0;
  for (int round = 0; round < 100; ++round) {
    const StoppedVm::Reading reading = vm.Read(Damage(vm.words(), most_words, random));
    EXPECT_FALSE(has_leaf && reading.frames.empty());
    changed += reading != right;
  }
  EXPECT_GT(Shown("readings that the damage changed", changed), 10);
}

TEST(JavaMemory, GivesTheStackAndIsSurvivedWhateverItHolds) {
  StoppedVm vm(StillJava(Workload("")));
  const StoppedVm::Reading reading = vm.Read({});
  EXPECT_TRUE(reading.is_whole);
  EXPECT_THAT(reading.frames, Contains(StartsWith("Work.still:")));
  EXPECT_THAT(reading.frames, Contains(StartsWith("java.lang.Thread.run:")));
  EXPECT_EQ(reading.thread, "a worker with a long name, \u03b1");
  ExpectToSurviveDamage(vm, 300);
}

TEST(DartMemory, GivesTheStackAndIsSurvivedWhateverItHolds) {
  StoppedVm vm(StillDart(Workload("")));
  const StoppedVm::Reading reading = vm.Read({});
  EXPECT_TRUE(reading.is_whole);
  EXPECT_THAT(reading.frames, Contains(StartsWith("Mill.both")));
  EXPECT_EQ(reading.frames.back(), "[Stub] InvokeDartCode");
  EXPECT_EQ(reading.isolate + ", " + reading.vm_tag + ", " + reading.user_tag, "main, Dart, still");
  // The search for the layout fetches many words that decide nothing, so it takes more to hit one.
  ExpectToSurviveDamage(vm, 1000);
}

TEST(InterpreterMemory, GivesTheStackAndIsSurvivedWhateverItHolds) {
  for (const auto& [variable, script] : {std::pair{"ISOPROF_PYTHONS", "py_work.py"},
                                         {"ISOPROF_RUBIES", "rb_work.rb"},
                                         {"ISOPROF_LUAS", "lua_work.lua"}}) {
    const Words all = Listed(variable);
    for (const std::string& interpreter : {all.front(), all.back()}) {
      SCOPED_TRACE(interpreter);
      StoppedVm vm(StillScript(interpreter, Workload(script)), false);
      const StoppedVm::Reading reading = vm.Read({});
      EXPECT_GE(reading.frames.size(), 2);
      EXPECT_THAT(reading.frames, testing::Not(Contains("[unknown]")));
      EXPECT_NE(reading.isolate, "");
      ExpectToSurviveDamage(vm, 300, false);
    }
  }
}

}  // namespace
}  // namespace isoprof::test
