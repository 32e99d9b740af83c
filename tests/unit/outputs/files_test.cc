// The writer of outputs, the numbers of pieces, and the summary.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "cli/record/record_summary.h"
#include "outputs/files/numbering.h"
#include "tests/unit/outputs/folder.h"

namespace isoprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class OutputFiles : public InFolder {
 protected:
  std::unique_ptr<LiveRecording> Begin(std::vector<std::string> names) const {
    for (std::string& name : names) name = Path(name);
    return std::move(*LiveRecording::Create(*Outputs::Plan(names)));
  }

  static std::string NameOfNext(Numbering& numbering) {
    auto recording = numbering.Next();
    if (!recording.ok()) return recording.error().message;
    EXPECT_TRUE((*recording)->Commit().ok());
    return std::string(BaseName((*recording)->outputs().list()[0].path));
  }
};

TEST_F(OutputFiles, EveryRecordingAmongThemIsWhole) {
  const auto recording = Begin({"a.folded", "b.isoprof", "c.isoprof"});
  recording->writer().OnSample({.weight = 5});
  ASSERT_TRUE(recording->Commit().ok());
  EXPECT_THAT(List(), ElementsAre("a.folded", "b.isoprof", "c.isoprof"));
  EXPECT_EQ(Totals("c.isoprof").weight, 5);
  EXPECT_EQ(*ReadWholeFile(Path("b.isoprof")), *ReadWholeFile(Path("c.isoprof")));
}

TEST_F(OutputFiles, NoneIsReplacedIfMemoryRunsOutForTheLast) {
  Touch("a.folded");
  Outputs outputs = *Outputs::Plan({Path("a.folded"), Path("b.json")});
  const Status written = outputs.Write([](const Output& output, ByteSink&) {
    if (output.format == Format::kChrome) throw std::bad_alloc();
    return std::vector<std::string>();
  });
  ASSERT_FALSE(written.ok());
  EXPECT_THAT(written.error().message, HasSubstr("out of memory"));
  EXPECT_THAT(List(), ElementsAre("a.folded"));
  EXPECT_EQ(*ReadWholeFile(Path("a.folded")), "older");
}

TEST_F(OutputFiles, ARecordingIsPromisedOnlyOnceItOpens) {
  auto recording = Begin({"a.json"});
  recording->writer().OnSample({});
  EXPECT_THAT(recording->WhereItIs(), Not(HasSubstr("a.json")));
  EXPECT_THAT(recording->Keep({"the cause"}), HasSubstr("a.json.isoprof.partial, which"));
  recording.reset();
  const RunTotals kept = Totals("a.json.isoprof.partial");
  EXPECT_EQ(kept.samples, 1U);
  EXPECT_THAT(kept.first_notes, ElementsAre(HasSubstr("the cause"), HasSubstr("cut off")));
}

TEST_F(OutputFiles, NumbersGoOnFromTheHighestAndTheFolderIsListedOnce) {
  Touch("a.0041.isoprof.partial");
  Numbering numbering = *Numbering::Start({Path("a.isoprof")}, {});
  EXPECT_EQ(NameOfNext(numbering), "a.0042.isoprof");
  Touch("a.9000.isoprof");
  EXPECT_EQ(NameOfNext(numbering), "a.0043.isoprof");
}

TEST_F(OutputFiles, NumbersPassOverThoseOfAnotherRun) {
  Numbering numbering = *Numbering::Start({Path("a.isoprof"), Path("a.folded")}, {});
  EXPECT_THAT(List(), IsEmpty());
  for (int number = 1; number <= 100; ++number) Touch(fmt::format("a.{:04}.folded", number));
  EXPECT_EQ(NameOfNext(numbering), "a.0101.isoprof");
  EXPECT_EQ(*ReadWholeFile(Path("a.0100.folded")), "older");

  Numbering other = *Numbering::Start({Path("a.folded")}, {});
  const auto ours = numbering.Next();
  const auto theirs = other.Next();
  EXPECT_EQ(BaseName((*theirs)->outputs().list()[0].path), "a.0103.folded");
  EXPECT_EQ(NameOfNext(numbering), "a.0104.isoprof");
}

TEST_F(OutputFiles, APieceDoesNotReplaceAFileThatAppearsMeanwhile) {
  const auto recording = Numbering::Start({Path("a.folded")}, {})->Next();
  Touch("a.0001.folded");
  const Status committed = (*recording)->Commit();
  ASSERT_FALSE(committed.ok());
  EXPECT_THAT(committed.error().message, HasSubstr("another run"));
  EXPECT_EQ(*ReadWholeFile(Path("a.0001.folded")), "older");
}

TEST_F(OutputFiles, SummaryShowsAFewOfManyNotesAndWhatSamplingCost) {
  const auto recording = Begin({"a.isoprof"});
  RecordSink& sink = recording->writer();
  sink.OnInfo({.backend = "fallback", .end_ns = 2 * kSecond, .cpu_time_ns = 450 * kMillisecond});
  sink.OnTally("fallback.cost_us", 50'000);
  sink.OnTally("truncated.no_rule", 3);
  for (int i = 0; i < 20'000; ++i) sink.OnNote(fmt::format("note {}.", i % 10'000));
  const std::string summary = Summarize(*CommitRun(*recording, true), {});
  EXPECT_THAT(summary, HasSubstr("cost      50.0 ms of CPU time in the target went to sampling "
                                 "(2.5% of a core, 10.0% of all that it used)"));
  EXPECT_THAT(summary, HasSubstr("counted   truncated.no_rule: 3"));
  EXPECT_THAT(summary, Not(HasSubstr("cost_us")));
  EXPECT_THAT(summary, HasSubstr("note 7.\n  note      and 9,992 more; `isoprof report "));
  EXPECT_LT(std::count(summary.begin(), summary.end(), '\n'), 20);
}

}  // namespace
}  // namespace isoprof
