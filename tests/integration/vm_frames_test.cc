// Frames that a VM describes, and anchors that it gets wrong, as a recorder outside it sees them.
#include <gmock/gmock.h>

#include "tests/integration/timeline.h"

namespace isoprof::test {
namespace {

using testing::HasSubstr;

class VmFrames : public BothBackends {};
ON_BOTH_BACKENDS(VmFrames);

TEST_P(VmFrames, AnArrayOfThemIsReadWithItsLines) {
  const Recorded run({Program("vm"), "array"}, {"--backend", GetParam()});
  std::map<std::string, double> counts;
  const std::vector<NamedSample> samples = ReadTimeline(run.recording).SamplesIn("Compute");
  for (const NamedSample& sample : samples) {
    std::string text = sample.stack.HasCalls({"Loop*", "script", "*er"}) ? "" : "misplaced";
    for (const InterpretedFrame& frame : sample.interpreted)
      text += frame.name + ":" + std::to_string(frame.line) + " ";
    counts[text] += 1.0 / static_cast<double>(samples.size());
  }
  // The first samples may come before the recorder has read the layout.
  EXPECT_NEAR(counts["script:3 keeper:7 "], 0.5, 0.1) << kStatistical << run.folded.Heaviest();
  EXPECT_NEAR(counts["script:3 churner:9 "], 0.5, 0.1) << kStatistical;
  counts.erase("misplaced");
  counts.erase("misplaced[unknown]:0 ");
  EXPECT_THAT(counts, testing::SizeIs(2));
}

TEST_P(VmFrames, AMistakeInTheLayoutIsExplained) {
  const auto record = [](const char* mistake) {
    return Recorded({Program("vm"), "array", mistake}, {"--backend", GetParam()});
  };
  EXPECT_THAT(record("none").outcome.err, testing::Not(HasSubstr("layout")));
  EXPECT_THAT(record("loop").outcome.err, HasSubstr("in no call of its layout's `loop`"));
  const Recorded wild = record("function");
  EXPECT_THAT(wild.outcome.err, HasSubstr("a path of its frame layout"));
  EXPECT_GT(wild.folded.With("Seldom").Share("[unknown]"), 0.4) << kStatistical;
}

TEST_P(VmFrames, AnAnchorInAWrapperThatHasReturnedIsCountedAndExplained) {
  const Recorded stale({Program("vm"), "wrap", "none"}, {"--backend", GetParam()});
  Timeline timeline = ReadTimeline(stale.recording);
  EXPECT_GT(timeline.tallies["api.stale_anchor"], 0.9 * timeline.SamplesIn("Compute").size())
      << kStatistical;
  EXPECT_THAT(stale.outcome.err, HasSubstr("passes NULL"));

  const Recorded right({Program("vm"), "wrap", "own"}, {"--backend", GetParam()});
  EXPECT_THAT(ReadTimeline(right.recording).tallies, testing::IsEmpty());
  EXPECT_GT(right.folded.Share([](const FoldedStack& stack) {
    return stack.HasCalls({"Wrap", "wrapped", "Compute"});
  }),
            0.8);
}

}  // namespace
}  // namespace isoprof::test
