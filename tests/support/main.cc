// The main() of every GoogleTest program. Its exit code tells scripts/run_tests.py whether a test
// may run again. A crash or a sanitizer's report, even one at exit, gives another code.
#include <gmock/gmock.h>

#include <atomic>
#include <string>

#include "tests/support/statistical.h"

namespace {

constexpr int kOnlyStatisticalFailures = 75;

class FailureKinds : public testing::EmptyTestEventListener {
 public:
  bool OnlyStatistical() const { return statistical_ && !other_; }

 private:
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    // GoogleTest starts a new line for what the test streams into an expectation.
    const bool labelled =
        std::string(result.message()).find(std::string("\n") + kStatistical) != std::string::npos;
    (labelled ? statistical_ : other_) = true;
  }

  std::atomic<bool> statistical_ = false;
  std::atomic<bool> other_ = false;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  auto* failures = new FailureKinds;  // GoogleTest owns its listeners.
  testing::UnitTest::GetInstance()->listeners().Append(failures);
  const int code = RUN_ALL_TESTS();
  // A misspelled filter would pass for ever.
  if (!testing::GTEST_FLAG(list_tests) &&
      testing::UnitTest::GetInstance()->test_to_run_count() == 0)
    return 1;
  return failures->OnlyStatistical() ? kOnlyStatisticalFailures : code;
}
