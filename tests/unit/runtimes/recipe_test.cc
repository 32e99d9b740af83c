// The interpreter of recipes, on this process's own memory.
#include <gmock/gmock.h>

#include <cstring>
#include <memory>

#include "runtimes/recipe_writer.h"
#include "runtimes/v8/tick.h"

namespace isoprof {
namespace {

using testing::ElementsAre;

class Recipe : public testing::Test {
 protected:
  template <typename T>
  static uint64_t Address(const T& object) {
    return reinterpret_cast<uintptr_t>(&object);
  }

  // Without the id. A read below the first page fails.
  std::vector<uint64_t> Follow(uint64_t thread_pointer) {
    const isoprof_recipe recipe = write.Finish();
    const auto run = std::make_unique<isoprof_recipe_run>();
    isoprof_recipe_begin(run.get(), recipe.id, thread_pointer);
    isoprof_recipe_follow(*run, recipe, capture, [&](void* to, uint64_t from, size_t size) {
      ++reads;
      return from >= 4096 && std::memcpy(to, reinterpret_cast<void*>(from), size);
    });
    EXPECT_EQ(run->findings[0], recipe.id);
    return {run->findings + 1, run->findings + run->count};
  }

  RecipeWriter write;
  const RecipeWriter::Cell at = write.NewCell();
  const RecipeWriter::Cell value = write.NewCell();
  const RecipeWriter::Cell other = write.NewCell();
  const RecipeWriter::Label again = write.NewLabel();
  isoprof_capture capture{};
  int reads = 0;
};

TEST_F(Recipe, WalksAListFromAThreadsVariableAndMasksATag) {
  const uint64_t last[] = {30, 0};
  const uint64_t first[] = {20, Address(last) | 1};
  const uint64_t variables[] = {Address(first), 0};
  write.ThreadPointer(at);
  write.Read(at, at, -8, RecipeWriter::kEnd);
  write.Place(again);
  write.Read(value, at, 0, RecipeWriter::kEnd, 16);
  write.Keep(value, 1);
  write.Mask(at, other, -2);
  write.Jump(again);
  EXPECT_THAT(Follow(Address(variables[1])), ElementsAre(20, 30));
}

TEST_F(Recipe, WalksAnArrayBetweenTwoRegisters) {
  const uint32_t array[] = {1, 9, 2, 9, 3, 9};
  capture.registers[3] = Address(array);
  capture.registers[14] = Address(array) + sizeof array;
  write.Register(at, 3);
  write.Register(other, 14);
  write.Place(again);
  write.Read(value, at, 0, RecipeWriter::kEnd, 4);
  write.Keep(value, 1);
  write.Add(at, at, RecipeWriter::kZero, 8);
  write.IfBelow(at, other, 0, again);
  EXPECT_THAT(Follow(0), ElementsAre(1, 2, 3));
}

TEST_F(Recipe, EndsACycleOfReads) {
  write.Place(again);
  write.Read(value, at, 0, again);
  Follow(0);
  EXPECT_EQ(reads, ISOPROF_READS_OF_TICK);
}

TEST_F(Recipe, EndsACycleWithoutReads) {
  write.Place(again);
  write.Keep(at, 1);
  write.Jump(again);
  EXPECT_EQ(Follow(0).size(), ISOPROF_STEPS_BETWEEN_READS / 2);
}

TEST_F(Recipe, EndsWhenItsFindingsAreFull) {
  write.Place(again);
  write.Keep(at, 3);
  write.Read(value, at, 0, again);
  EXPECT_NEAR(Follow(0).size(), ISOPROF_MAX_FINDINGS - 4, 3);
  EXPECT_LT(reads, ISOPROF_READS_OF_TICK);
}

TEST_F(Recipe, OfV8FitsInItsSteps) {
  v8::Layout layout{};
  layout.page_heap = 16;
  EXPECT_NE(v8::WriteRecipe(layout, -80).id, 0);
  EXPECT_NE(v8::WriteRecipe(layout, -80).id, v8::WriteRecipe(layout, std::nullopt).id);
  for (int i = 0; i <= ISOPROF_RECIPE_STEPS; ++i) write.Keep(at, 1);
  EXPECT_EQ(write.Finish().id, 0);
}

}  // namespace
}  // namespace isoprof
