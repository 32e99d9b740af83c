// The interpreter of recipes, on this process's own memory.
#include <gmock/gmock.h>

#include <cstring>
#include <memory>

#include "bpf/recipe_steps.h"
#include "model/findings.h"
#include "runtimes/recipe_writer.h"
#include "runtimes/thread_slot.h"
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
    return Follow(write.Finish(), thread_pointer);
  }
  std::vector<uint64_t> Follow(const isoprof_recipe& recipe, uint64_t thread_pointer) {
    isoprof_recipe_begin(run.get(), recipe.id, pid, thread_pointer, 0);
    isoprof_recipe_follow(*run, recipe, capture, [&](void* to, uint64_t from, size_t size) {
      ++reads;
      return from >= 4096 && from - unreadable >= 1024 &&
             std::memcpy(to, reinterpret_cast<void*>(from), size);
    });
    const uint64_t* findings = run->words + ISOPROF_FINDINGS_AT;
    EXPECT_EQ(findings[0], recipe.id);
    return {findings + 1, findings + run->count};
  }

  const std::unique_ptr<isoprof_recipe_run> run = std::make_unique<isoprof_recipe_run>();
  uint32_t pid = 1;
  RecipeWriter write;
  const Cell at = write.NewCell();
  const Cell value = write.NewCell();
  const Cell other = write.NewCell();
  const RecipeWriter::Label again = write.NewLabel();
  isoprof_capture capture{};
  int reads = 0;
  uint64_t unreadable = 0;  // a KB from there
};

TEST_F(Recipe, WalksAListFromAThreadsVariableAndMasksATag) {
  const uint64_t last[] = {30, 0};
  const uint64_t first[] = {20, Address(last) | 1};
  const uint64_t variables[] = {Address(first), 0};
  write.ThreadPointer(at);
  write.Read(at, at, -8, kEnd);
  write.Place(again);
  write.Read(value, at, 0, kEnd, 16);
  write.Keep({value});
  write.Mask(at, other, -2);
  write.Jump(again);
  EXPECT_THAT(Follow(Address(variables[1])), ElementsAre(20, 30));
}

TEST_F(Recipe, FindsAThreadsVariableAfterANewThreadsStackHasMisledIt) {
  constexpr uint64_t kValue = 0x123450;
  constexpr size_t kTop = 4096;
  WriteThreadSlot(write, value, "vm", [&](StepLabel no) { write.IfUnequal(value, kValue, no); });
  write.Keep({value});
  const isoprof_recipe recipe = write.Finish();
  std::vector<uint64_t> starting(kTop + 64), running(kTop + 64), foreign(kTop + 64);
  starting[kTop - 500] = running[kTop - 2] = kValue;
  // At the false place, the other thread has a null, or no memory at all.
  for (const uint64_t gap : {uint64_t{0}, Address(running[kTop - 564])}) {
    unreadable = gap;
    ++pid;
    Follow(recipe, Address(starting[kTop]));
    for (int tick = 0; tick < 3; ++tick)
      EXPECT_THAT(Follow(recipe, Address(running[kTop])), ElementsAre(kValue));
  }
  reads = 0;
  EXPECT_THAT(Follow(recipe, Address(foreign[kTop])), ElementsAre());
  EXPECT_EQ(reads, 1);
}

TEST_F(Recipe, WalksAnArrayBetweenTwoRegisters) {
  const uint32_t array[] = {1, 9, 2, 9, 3, 9};
  capture.registers[3] = Address(array);
  capture.registers[14] = Address(array) + sizeof array;
  write.Register(at, 3);
  write.Register(other, 14);
  write.Place(again);
  write.Read(value, at, 0, kEnd, 4);
  write.Keep({value});
  write.Add(at, at, 8);
  write.IfBelow(at, other, again);
  EXPECT_THAT(Follow(0), ElementsAre(1, 2, 3));
}

TEST_F(Recipe, EndsACycleOfReads) {
  write.Place(again);
  write.Read(value, at, 0, again);
  Follow(0);
  EXPECT_EQ(reads, ISOPROF_TURNS_OF_TICK);
}

TEST_F(Recipe, EndsACycleWithoutReads) {
  write.Place(again);
  write.Add(at, at, 1);
  write.Jump(again);
  Follow(0);
  EXPECT_EQ(run->words[at.number], ISOPROF_TURNS_OF_TICK * ISOPROF_STEPS_OF_TURN / 2);
}

TEST_F(Recipe, EndsWhenItsFindingsAreFull) {
  write.Place(again);
  write.KeepFrom(at, 3);
  write.Read(value, at, 0, again);
  EXPECT_NEAR(Follow(0).size(), ISOPROF_MAX_FINDINGS - 4, 3);
  EXPECT_LT(reads, ISOPROF_TURNS_OF_TICK);
}

TEST_F(Recipe, PeeksAtNeighboursWithOneRead) {
  alignas(ISOPROF_WINDOW_BYTES) const uint64_t words[33] = {5, 6, 7};
  write.ThreadPointer(at);
  write.Set(other, 2);
  for (const Sum offset : {Sum(0), other * 8, Sum(8)}) {
    write.Peek(value, at, offset, kEnd);
    write.Keep({value});
  }
  // Neither a window that is not filled yet nor one whose read has failed holds zeros.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const StepLabel failed = write.NewLabel();
    write.Peek(value, kZero, 8, failed);
    write.Keep({value});
    write.Place(failed);
  }
  EXPECT_THAT(Follow(Address(words)), ElementsAre(5, 7, 6));
  EXPECT_EQ(reads, 3);
}

TEST_F(Recipe, CopiesExcerptsThatAreCutEmptyOrUnreadable) {
  const std::string text(1000, 'x');
  write.ThreadPointer(at);
  write.Excerpt(at, 3, 256);
  write.Keep({kZero});
  write.Excerpt(at, 1000, 256);
  write.Excerpt(kZero, 16, 256);
  write.Excerpt(at, 0, 256);
  const std::vector<uint64_t> findings = Follow(Address(text[0]));
  std::vector<std::string_view> copies;
  for (const Excerpt& excerpt : ExcerptsOf(findings)) copies.push_back(excerpt.bytes);
  EXPECT_THAT(copies, ElementsAre("xxx", text.substr(0, 256), "", ""));
}

TEST_F(Recipe, GoesOnPastAnExcerptThatHasNoRoom) {
  const std::string text(40 << 10, 'x');
  write.ThreadPointer(at);
  for (int i = 0; i < 2; ++i) write.Excerpt(at, std::ssize(text), 40 << 10);
  write.Keep({at});
  const std::vector<uint64_t> findings = Follow(Address(text[0]));
  EXPECT_EQ(ExcerptsOf(findings).size(), 1);
  EXPECT_EQ(findings.back(), Address(text[0]));
}

TEST_F(Recipe, SeesAKeyForTheFirstTimeOnceInEachProcess) {
  write.ThreadPointer(at);
  write.Digest(value, {at});
  write.IfSeen(value, kEnd);
  write.Keep({at});
  EXPECT_THAT(Follow(7), ElementsAre(7));
  EXPECT_THAT(Follow(8), ElementsAre(8));
  EXPECT_THAT(Follow(7), ElementsAre());
  ++pid;
  EXPECT_THAT(Follow(7), ElementsAre(7));
}

TEST_F(Recipe, RecallsAValueAtTheNextTick) {
  write.Digest(other, {});
  write.Recall(value, other);
  write.Keep({value});
  write.ThreadPointer(at);
  write.Remember(other, at + 1);
  Follow(41);
  EXPECT_THAT(Follow(0), ElementsAre(42));
}

TEST_F(Recipe, JoinedWithAnotherGivesEachItsOwnFindings) {
  const uint64_t mark = ISOPROF_PART_MARK;
  write.ThreadPointer(at);
  write.Excerpt(at, 8, 256);
  write.Jump(kEnd);
  write.Keep({at});
  RecipeWriter second;
  const Cell count = second.NewCell();
  const StepLabel each = second.Here();
  second.Add(count, count, 1);
  second.Keep({count});
  second.IfBelow(count, 2, each);
  const isoprof_recipe parts[] = {write.Finish(), second.Finish()};
  const isoprof_recipe joined = JoinRecipes(std::array{&parts[0], &parts[1]});
  std::vector<uint64_t> findings = Follow(joined, Address(mark));
  findings.insert(findings.begin(), joined.id);
  const auto part = [&](uint64_t id) {
    const std::span<const uint64_t> words = FindingsOf(findings, id);
    return std::vector(words.begin(), words.end());
  };
  EXPECT_THAT(part(parts[0].id),
              ElementsAre(parts[0].id, ISOPROF_EXCERPT_MARK + 8, Address(mark), mark));
  EXPECT_THAT(part(parts[1].id), ElementsAre(parts[1].id, 1, 2));
  EXPECT_THAT(part(3), ElementsAre());
}

TEST_F(Recipe, OfV8FitsInItsSteps) {
  v8::Layout layout{};
  layout.page_heap = 16;
  EXPECT_NE(v8::WriteRecipe(layout, -80).id, 0);
  EXPECT_NE(v8::WriteRecipe(layout, -80).id, v8::WriteRecipe(layout, std::nullopt).id);
  for (int i = 0; i <= ISOPROF_RECIPE_STEPS; ++i) write.Keep({at});
  EXPECT_EQ(write.Finish().id, 0);
}

}  // namespace
}  // namespace isoprof
