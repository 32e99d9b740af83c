// The search for Dart's offsets, in memory that is laid out by hand.
#include <gtest/gtest.h>

#include "runtimes/dart/layout.h"
#include "runtimes/dart/tick.h"

namespace isoprof::dart {
namespace {

TEST(DartLayout, TakesNoTimeForAPort) {
  constexpr uint64_t kThread = 0x1000, kIsolate = 0x3000, kDecoy = 0x4000, kName = 0x4100;
  constexpr uint64_t kTag = 0x4200, kLabel = 0x4300, kStartTime = 21'000'000'003;
  std::string bytes(0x5000, '\0');
  const auto put = [&](uint64_t address, std::initializer_list<uint64_t> words) {
    bytes.replace(address, 8 * words.size(), reinterpret_cast<const char*>(words.begin()),
                  8 * words.size());
  };
  put(kThread + 0x100, {kIsolate, 0, 8});
  put(kIsolate, {kThread, kThread, kDefaultUserTag, kTag + 1, kTag + 1});
  put(kIsolate + 0x40, {kDecoy, kStartTime, 0, 0, kName, 0x1980060296f407, 0x1a0316660f4ea2});
  put(kTag, {0, kLabel + 1, kDefaultUserTag});
  put(kLabel, {94 << 12, 14});
  bytes.replace(kLabel + 16, 7, "Default").replace(kDecoy, 1, "P").replace(kName, 4, "main");

  TargetMemory memory(std::make_shared<MemoryBytes>(bytes));
  const std::optional<Layout> layout = FindLayout(memory, ThreadCopy{-48, kThread});
  ASSERT_TRUE(layout);
  EXPECT_EQ(layout->isolate, 0x100);
  EXPECT_EQ(layout->vm_tag, 0x110);
  EXPECT_EQ(layout->name, 0x60);
}

TEST(DartLayout, VmTagsAreThoseOfEachVersionsTable) {
  const auto from_darts_own = [](const Layout& layout) {
    std::string tags;
    Tick tick;
    for (tick.vm_tag = 8; tick.vm_tag <= 12; ++tick.vm_tag) tags.append(tick.VmTag(layout)) += ' ';
    return tags;
  };
  // 2.18 has Dart, GCNewSpace, GCOldSpace, GCIdle and Embedder.
  EXPECT_EQ(from_darts_own({}), "Dart GC GC GC VM ");
  // 3.11 has Dart, DartInterpreted, GCNewSpace, GCOldSpace and Embedder.
  EXPECT_EQ(from_darts_own({.has_user_tag_in_thread = true}), "Dart Dart GC GC VM ");
}

}  // namespace
}  // namespace isoprof::dart
