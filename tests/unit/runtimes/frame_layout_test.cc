// isoprof_init accepts a layout long before a recorder makes a recipe of it.
#include <gtest/gtest.h>

#include <random>

#include "model/frame_layout_rules.h"
#include "runtimes/region/frame_recipe.h"

namespace isoprof {
namespace {

isoprof_frame_layout RandomLayout(std::mt19937& random) {
  isoprof_frame_layout l{.size = sizeof l, .frame_size = -24};
  l.flags = random() % 4;
  l.line_size = 1U << random() % 3;
  l.instruction_size = 1 + random() % 4;
  std::vector<isoprof_field*> fields = {&l.fiber,        &l.resumer,     &l.newest_frame,
                                        &l.oldest_frame, &l.frame_count, &l.caller,
                                        &l.is_native,    &l.is_entry,    &l.function,
                                        &l.line,         &l.pc,          &l.name,
                                        &l.name_length,  &l.file,        &l.file_length,
                                        &l.first_line,   &l.code,        &l.instruction_count,
                                        &l.lines,        &l.line_marks,  &l.line_mark_count};
  std::erase_if(fields, [&](isoprof_field*) { return random() % 4 == 0; });
  for (size_t offsets = 0; offsets < 32; ++offsets) {
    isoprof_field& field = *fields[offsets < fields.size() ? offsets : random() % fields.size()];
    if (field.count == std::size(field.offsets)) continue;
    // Far offsets, masks and narrow values take the most steps.
    field.offsets[field.count++] = static_cast<int32_t>(random() % 2 ? 8 : 1 << 20);
    field.bytes = 1U << random() % 4;
    field.mask = random() % 4 ? 0x00ff'ffff'ffff'fff8 : 0;
  }
  return l;
}

TEST(FrameLayout, EachThatIsAcceptedFitsARecipe) {
  std::mt19937 random(1);
  for (int accepted = 0; accepted < 2000;) {
    const isoprof_frame_layout layout = RandomLayout(random);
    if (!CheckFrameLayout(layout).ok()) continue;
    ++accepted;
    ASSERT_GT(described::WriteRecipe(layout).id, 0) << accepted;
    ASSERT_GT(described::WriteFingerprintRecipe(layout).id, 0) << accepted;
  }
}

}  // namespace
}  // namespace isoprof
