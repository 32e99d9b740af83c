// Asks questions of a made-up recording, and gives the answers as short texts.
#pragma once

#include <gmock/gmock.h>

#include <stdexcept>

#include "base/text.h"
#include "base/units.h"
#include "export/export.h"
#include "profile/stack_view.h"
#include "report/report.h"
#include "tests/support/profile_builder.h"

namespace isoprof {

class QuestionTest : public testing::Test {
 protected:
  static constexpr int64_t kMs = kMillisecond;

  // The calls are parted by spaces. The sample ends its weight after the one before.
  Sample& Add(std::string_view calls, int64_t ms = 1, ThreadState state = ThreadState::kRunning) {
    const std::vector<std::string_view> names = Split(calls, " ");
    Sample& sample = builder_.AddSample({names.begin(), names.end()}, ms * kMs);
    sample.time_ns = now_ns_ += ms * kMs;
    sample.state = state;
    return sample;
  }
  void AddTicks(std::string_view calls, int count) {
    while (count-- > 0) Add(calls);
  }

  Profile Load(const Filter& filter = {}) const {
    Result<Profile> profile = Profile::Load(builder_, {filter});
    if (!profile.ok()) throw std::runtime_error(profile.error().message);
    return std::move(*profile);
  }
  // As the text report opens it.
  Profile Opened(const Filter& filter = {}) const {
    Profile profile = Load(filter);
    if (const auto shape = OwnCodeShape(profile)) {
      EXPECT_TRUE(profile.Reshape(*shape).ok());
    }
    return profile;
  }
  std::string ErrorOf(const Filter& filter) const {
    const Result<Profile> profile = Profile::Load(builder_, {filter});
    return profile.ok() ? "none" : profile.error().message;
  }

  // "NAME SELF/TOTAL" of each row, in milliseconds.
  static std::string Rows(const Profile& profile, GroupBy by = GroupBy::kFunction,
                          SortBy sort = SortBy::kSelf) {
    const auto rows = Summarize(profile, by, sort);
    std::string text;
    for (const SummaryRow& row : *rows) {
      text += (text.empty() ? "" : ", ") + row.name + " " + std::to_string(row.cost.self / kMs) +
              "/" + std::to_string(row.cost.total / kMs);
    }
    return text;
  }

  ProfileBuilder builder_;
  int64_t now_ns_ = 0;
};

}  // namespace isoprof
