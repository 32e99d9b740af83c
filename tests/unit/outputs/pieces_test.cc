// The drive loop and the destinations, with a recorder that plays a script.
#include <gmock/gmock.h>

#include "outputs/destinations/run_files.h"
#include "store/memory/lending_store.h"
#include "tests/support/record_log.h"
#include "tests/unit/outputs/folder.h"

namespace isoprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Each round lasts a second, and has one sample and one step of the script.
class ScriptedRun : public InFolder, public Recorder, public Driver, public RunListener {
 protected:
  Status Run(MadeRunFiles made, std::vector<std::function<void()>> script) {
    files = std::move(*made);
    script_ = std::move(script);
    files->sink().OnNote("lasting");
    ISOPROF_TRY(Drive(*this, *files, *this));
    return files->Finish("the end");
  }

  std::function<void()> Note(const char* text) {
    return [this, text] { files->sink().OnNote(text); };
  }
  std::function<void()> Snapshot() {
    return [this] { files->AskForSnapshot("asked"); };
  }

  RunFilesOptions options{.paths = {Path("a.isoprof")}};
  std::unique_ptr<RunFiles> files;
  std::vector<std::string> problems;

 private:
  void Poll(int64_t) override {
    files->sink().OnSample({.time_ns = info_.end_ns, .weight = 1});
    info_.end_ns += kSecond;
    files->sink().OnInfo(info_);
    script_[step_++]();
  }
  void Forget() override {
    files->sink().OnForget();
    files->sink().OnNote("lasting");
  }
  std::function<bool()> Checkpoint(RecordSink&) override {
    return [] { return true; };
  }
  bool GoesOn(Recorder&) override { return step_ < script_.size(); }
  void OnProblem(const Error& error, std::string_view) noexcept override {
    problems.push_back(error.message);
  }

  Result<int64_t> BeforeFinish(Recorder&) override { return 0; }
  void AfterFinish(Recorder&) override {}
  void OnWriting(double) override {}
  void OnWritten(const Written&) override {}
  void OnRecordingIsAt(const std::string&) override {}
  Status AddTarget(uint32_t, TargetStart) override { return {}; }
  bool Follows(uint32_t) override { return false; }
  void Note(const std::string&) override {}
  Status AddSelf(std::unique_ptr<SharedMemory>) override { return {}; }
  Result<std::map<std::string, std::string>> LaunchEnvironment(const std::string&) override {
    return Error{"unused"};
  }
  void AdaptLaunch(Launch&) override {}
  void AddTrace(File) override {}
  Status merged() const override { return {}; }
  Status Start() override { return {}; }
  void Finish(int64_t) override {}
  void Sync() override {}
  std::set<std::string> TakeSnapshotRequests() override { return {}; }
  void WaitForNames() override {}
  void SendOpenSpans(RecordSink&) override {}
  Status SetRate(double) override { return {}; }
  void SetMaxDepth(uint32_t) override {}
  std::string_view backend_name() const override { return info_.backend; }
  const std::string& why_not_bpf() const override { return info_.backend; }
  RecorderProgress progress() const override { return {}; }
  const RunInfo& info() const override { return info_; }

  RunInfo info_{.start_ns = kSecond, .end_ns = kSecond};
  std::vector<std::function<void()>> script_;
  size_t step_ = 0;
};

constexpr int64_t kLongTime = 3600 * kSecond;
void Wait() {}
void RunOutOfMemory() { throw std::bad_alloc(); }

TEST_F(ScriptedRun, APeriodHasOnlyTheNotesOfItsTime) {
  ASSERT_TRUE(Run(Rotation(kLongTime, options, *this),
                  {Note("early"), Snapshot(), Note("late"), Note("late"), Snapshot(), Wait})
                  .ok());
  EXPECT_THAT(Totals("a.0001.isoprof").first_notes, ElementsAre("lasting", "early"));
  EXPECT_THAT(Totals("a.0003.isoprof").first_notes, ElementsAre("lasting"));
  Log second;
  const File file = std::move(*File::Open(Path("a.0002.isoprof")));
  ASSERT_TRUE((*OpenRecording(file, "second"))->Replay(second).ok());
  EXPECT_THAT(second.notes, ElementsAre("lasting", "late"));
  EXPECT_EQ(second.samples.size(), 3U);
  EXPECT_THAT(problems, IsEmpty());
}

TEST_F(ScriptedRun, ASnapshotHasOnlyTheNotesOfItsWindow) {
  ASSERT_TRUE(Run(KeepLast(2 * kSecond, options, *this),
                  {Note("early"), Snapshot(), Wait, Wait, Note("late"), Wait})
                  .ok());
  EXPECT_THAT(Totals("a.0001.isoprof").first_notes,
              ElementsAre("lasting", "early", "snapshot for: asked"));
  const RunTotals last = Totals("a.0002.isoprof");
  EXPECT_THAT(last.first_notes, ElementsAre("lasting", "late", "snapshot for: the end"));
  EXPECT_EQ(last.samples, 2U);
}

TEST_F(ScriptedRun, EndedPeriodsAndTheCurrentOneSurviveALackOfMemory) {
  const Status status =
      Run(Rotation(kLongTime, options, *this), {Snapshot(), Wait, RunOutOfMemory});
  ASSERT_FALSE(status.ok());
  EXPECT_THAT(status.error().message, HasSubstr("out of memory"));
  EXPECT_THAT(files->Salvage(status.error()), HasSubstr("a.0002.isoprof.partial"));
  files.reset();
  EXPECT_EQ(Totals("a.0001.isoprof").samples, 1U);
  EXPECT_EQ(Totals("a.0002.isoprof.partial").samples, 2U);
}

TEST_F(ScriptedRun, AFlightRecorderThatRunsOutOfMemoryWritesItsWindow) {
  const Status status = Run(KeepLast(kLongTime, options, *this), {Wait, Wait, RunOutOfMemory});
  ASSERT_FALSE(status.ok());
  files->Salvage(status.error());
  const RunTotals saved = Totals("a.0001.isoprof");
  EXPECT_EQ(saved.samples, 3U);
  EXPECT_THAT(saved.first_notes, ElementsAre("lasting", HasSubstr("out of memory")));
}

TEST(LendingStore, HoldsRecordsBackUntilItIsGivenBack) {
  Log observer;
  LendingStore rings(10, 0, observer);
  rings.OnSample({.time_ns = 1});
  rings.Lend();
  rings.OnSample({.time_ns = 2});
  ASSERT_TRUE(rings.TakeBackIfDone().ok());
  EXPECT_EQ(rings.store().samples().All().size(), 1U);
  rings.GiveBack();
  ASSERT_TRUE(rings.TakeBackIfDone().ok());
  rings.OnSample({.time_ns = 3});
  EXPECT_EQ(rings.store().samples().All().size(), 3U);
  EXPECT_EQ(observer.samples.size(), 3U);
}

TEST(LendingStore, SweepsOnlyWhatWasDefinedBeforeItAsked) {
  RecordSink observer;
  LendingStore rings(10, 0, observer);
  rings.SweepIfDue([] { FAIL() << "nothing has gathered"; });
  constexpr StackId kMany = 300'000;
  for (StackId id = 1; id <= kMany; ++id) rings.OnStack({id, 0, 1});
  rings.OnSample({.stack = 7});
  rings.OnForget();
  EXPECT_EQ(rings.store().size(), kMany);
  rings.SweepIfDue([&] {
    rings.OnForget();
    rings.OnStack({kMany + 1, 0, 1});
  });
  rings.OnForget();
  ASSERT_TRUE(rings.TakeBack().ok());
  EXPECT_EQ(rings.store().size(), 2U);
  EXPECT_EQ(rings.store().StackOf(7).id, 7U);
}

}  // namespace
}  // namespace isoprof
