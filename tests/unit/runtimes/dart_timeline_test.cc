// What Dart's timeline says of the time that its isolates were idle.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "base/units.h"
#include "compat/this_process.h"
#include "runtimes/dart/timeline_reader.h"
#include "tests/support/reader_host.h"

namespace isoprof::dart {
namespace {

struct OnlyTimeline final : TimelineReader {
  explicit OnlyTimeline(VmHost& host) : TimelineReader(host) {}
  using TimelineReader::MergeTimeline;
};

std::string MessageOfBeta(int tid, int begin_ms, int duration_ms) {
  return R"({"ph":"X","name":"HandleMessage","pid":7,"tid":)" + std::to_string(tid) + R"(,"ts":)" +
         std::to_string(begin_ms * 1000) + R"(,"dur":)" + std::to_string(duration_ms * 1000) +
         R"(,"args":{"isolateId":"isolates/5","isolateName":"beta"}},)";
}

// The VM buffers events for each thread, and an isolate moves between threads.
TEST(DartTimeline, IdleTimeDoesNotDependOnTheOrderOfTheFile) {
  std::vector<std::string> messages = {MessageOfBeta(1, 100, 10), MessageOfBeta(2, 200, 20),
                                       MessageOfBeta(3, 300, 30)};
  const std::string path = testing::TempDir() + "dart-" + std::to_string(CurrentPid()) + ".json";
  do {
    std::ofstream(path) << "[" << messages[0] << messages[1] << messages[2];
    Errands errands({[] {}, kSecond, 1});
    test::ReaderHost host(errands, 7, std::make_shared<test::OnlyMemory>(nullptr));
    OnlyTimeline reader(host);
    reader.Checkpoint(kSecond, kSecond);
    EXPECT_TRUE(reader.MergeTimeline(path));
    EXPECT_THAT(host.idle_times,
                testing::ElementsAre(testing::FieldsAre(testing::_, 100 * kMillisecond,
                                                        330 * kMillisecond, 170 * kMillisecond)));
  } while (std::next_permutation(messages.begin(), messages.end()));
  EXPECT_EQ(std::remove(path.c_str()), 0);
}

}  // namespace
}  // namespace isoprof::dart
