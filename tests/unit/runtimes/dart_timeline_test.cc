// What Dart's timeline says of the time that its isolates were idle.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "base/units.h"
#include "compat/this_process.h"
#include "runtimes/dart/dart_trace_reader.h"
#include "tests/support/reader_host.h"

namespace isoprof::dart {
namespace {

using Waits = std::vector<std::pair<int64_t, int64_t>>;  // in milliseconds

struct OnlyTimeline final : DartTraceReader {
  explicit OnlyTimeline(VmHost& host) : DartTraceReader(host) {}
  using DartTraceReader::MergeTimeline;
};

std::string Span(const std::string& name, int begin_ms, int end_ms) {
  return R"({"ph":"X","pid":7,"tid":8,"name":")" + name + R"(","ts":)" +
         std::to_string(begin_ms * 1000) + R"(,"dur":)" +
         std::to_string((end_ms - begin_ms) * 1000) +
         R"(,"args":{"isolateId":"isolates/5","isolateName":"beta"}})";
}

Waits WaitsIn(const std::vector<std::string>& spans, const std::string& ending = "]") {
  const std::string path = testing::TempDir() + "dart-" + std::to_string(CurrentPid()) + ".json";
  std::string text;
  for (const std::string& span : spans) text += (text.empty() ? "[" : ",") + span;
  std::ofstream(path) << text << ending;
  Errands errands({[] {}, kSecond, 1});
  test::ReaderHost host(errands, 7, std::make_shared<test::OnlyMemory>(nullptr));
  OnlyTimeline reader(host);
  reader.Checkpoint(kSecond, kSecond);
  EXPECT_TRUE(reader.MergeTimeline(path));
  EXPECT_EQ(std::remove(path.c_str()), 0);
  Waits waits;
  for (const IdleTime& idle : host.idle_times) {
    EXPECT_EQ(idle.idle_ns, idle.end_ns - idle.begin_ns);
    waits.emplace_back(idle.begin_ns / kMillisecond, idle.end_ns / kMillisecond);
  }
  return waits;
}

const std::vector<std::string> kMessages = {Span("HandleMessage", 100, 110),
                                            Span("HandleMessage", 200, 220),
                                            Span("HandleMessage", 300, 330)};

// The VM buffers events for each thread, and an isolate moves between threads.
TEST(DartTimeline, EachWaitIsFoundWhateverTheOrderOfTheFile) {
  std::vector<std::string> spans = kMessages;
  do {
    EXPECT_EQ(WaitsIn(spans), (Waits{{110, 200}, {220, 300}}));
  } while (std::next_permutation(spans.begin(), spans.end()));
}

TEST(DartTimeline, WaitsLastFromTheFirstMessageToTheShutdown) {
  EXPECT_EQ(WaitsIn({Span("InitializeIsolate", 10, 20), Span("HandleOOBMessage", 50, 51),
                     Span("HandleOOBMessage", 120, 121), Span("HandleMessage", 100, 200),
                     Span("HandleOOBMessage", 900, 901)}),
            (Waits{{200, 900}}));
}

TEST(DartTimeline, AFileThatIsCutOffGivesNoWaits) {
  EXPECT_EQ(WaitsIn(kMessages, R"(,{"ph":"X","na)"), Waits{});
  EXPECT_EQ(WaitsIn(kMessages, ""), Waits{});
}

}  // namespace
}  // namespace isoprof::dart
