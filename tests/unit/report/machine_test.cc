// Questions about a recording of many services: cgroups, titles, and what `top` asks.
#include "export/pprof/fleet_labels.h"
#include "profile/neighbours.h"
#include "store/file/reader.h"
#include "store/file/writer.h"
#include "tests/unit/report/questions_fixture.h"

namespace isoprof {
namespace {

using testing::HasSubstr;
using MachineQuestions = QuestionTest;

TEST_F(MachineQuestions, ACgroupHasThoseUnderItAndSurvivesTheFile) {
  Add("a", 8).cgroup = builder_.String("/system.slice/shop.service");
  Add("b", 4).cgroup = builder_.String("/system.slice/shop.service/workers");
  Add("c", 3).cgroup = builder_.String("/system.slice/shop.service2");
  Add("d", 2).cgroup = builder_.String("/");
  Add("e", 1).title = builder_.String("server: idle");
  EXPECT_EQ(Rows(Load({.cgroups = {"/system.slice/shop.service"}})), "a 8/8, b 4/4");
  EXPECT_EQ(Rows(Load({.cgroups = {"workers", "/", "[unknown]"}})), "b 4/4, d 2/2, e 1/1");
  EXPECT_THAT(ErrorOf({.cgroups = {"/user.slice"}}), HasSubstr("matches nothing"));

  MemoryBytes file;
  const auto writer = RecordingWriter::Create(file);
  ASSERT_TRUE(Load().Replay(*writer).ok() && writer->Finish().ok());
  const auto source = OpenRecording(file, "copy");
  const Result<Profile> copy = Profile::Load(**source);
  EXPECT_EQ(Rows(*copy, GroupBy::kCgroup),
            "/system.slice/shop.service 8/8, /system.slice/shop.service/workers 4/4, "
            "/system.slice/shop.service2 3/3, / 2/2, [unknown] 1/1");
  EXPECT_EQ(Rows(*copy, GroupBy::kTitle), "[unknown] 17/17, server: idle 1/1");
}

TEST_F(MachineQuestions, AProcessIsShownByItsUsualTitleIfThatIsItsOwn) {
  uint32_t pid = 10;
  for (const auto& [name, title, shown] : {std::tuple("postgres", "postgres: checkpointer", true),
                                           {"perl", "spamd", true},
                                           {"gunicorn", "/usr/bin/python3", false},
                                           {"app", "/opt/my tools/app", false},
                                           {"systemd-journal", "systemd-journald", false}}) {
    const ThreadId thread = builder_.AddThread(name, pid, pid, name);
    ++pid;
    for (const char* each : {"starting up", title, title}) {
      Sample& sample = Add("main");
      sample.thread = thread;
      sample.title = builder_.String(each);
    }
    const Profile profile = Load({.processes = {name}});
    const auto rows = Summarize(profile, GroupBy::kProcess);
    ASSERT_EQ(rows->size(), 1U);
    EXPECT_EQ(rows->front().name, name);
    EXPECT_EQ(rows->front().title, title);
    EXPECT_EQ(rows->front().shown_process, shown ? title : name);
  }
}

TEST_F(MachineQuestions, ATitleThatChangesSelectsItsSamplesAndNamesNoProcess) {
  const ThreadId thread = builder_.AddThread("postgres", 7, 7, "postgres");
  for (const char* state : {"UPDATE", "UPDATE", "SELECT", "idle in transaction"}) {
    Sample& sample = Add(state[0] == 'U' ? "write" : "other");
    sample.thread = thread;
    sample.title = builder_.String(std::string("postgres: shop ") + state);
  }
  const Profile whole = Load();
  EXPECT_EQ(Summarize(whole, GroupBy::kProcess)->front().shown_process, "postgres: shop ...");
  EXPECT_EQ(Rows(Load({.titles = {"postgres: shop update"}}), GroupBy::kFunction), "write 2/2");
  EXPECT_EQ(Rows(Load({.titles = {"/SELECT/"}}), GroupBy::kFunction), "other 1/1");
}

TEST_F(MachineQuestions, NativeStacksCanStayWholeBesideScripts) {
  Add("main eval hot@a.js builtin", 4);
  Add("main compile read_[k]", 2);
  Profile profile = Load();
  ASSERT_TRUE(profile.Reshape({.frames = kScriptFrames, .spares_native_stacks = true}).ok());
  EXPECT_EQ(Rows(profile), "hot 4/4, read 2/2, compile 0/2, main 0/2");
}

TEST_F(MachineQuestions, NeighboursAddUpToTheTotalOfARecursiveFunction) {
  Add("main walk walk leaf", 8);
  Add("main walk visit walk", 4);
  Add("walk other", 2);
  Add("main leaf", 1);
  const Profile profile = Load();
  FunctionId walk = 1;
  while (NameOfFunction(profile.tables(), walk).function != "walk") ++walk;
  const auto text_of = [&](Neighbours which) {
    const auto rows = SummarizeNeighbours(profile, walk, which);
    std::string text;
    for (const SummaryRow& row : *rows)
      text += row.name + " " + std::to_string(row.cost.self / kMs) + ";";
    return text;
  };
  EXPECT_EQ(text_of(Neighbours::kCallers), "main 8;visit 4;[root] 2;");
  EXPECT_EQ(text_of(Neighbours::kCallees), "leaf 8;[itself] 4;other 2;");
}

TEST_F(MachineQuestions, FleetLabelsHaveABoundWhateverTheNames) {
  for (int number = 0; number < 2000; ++number) {
    std::string name = "name-";
    for (int left = number; left > 0; left /= 20) name += static_cast<char>('g' + left % 20);
    Add("main").isolate = builder_.AddIsolate(name);
  }
  const Profile profile = Load();
  FleetLabels labels(profile.tables());
  std::set<std::string> values;
  ASSERT_TRUE(profile
                  .Walk({.sample =
                             [&](const Sample& sample) {
                               values.insert(labels.ValuesOf(labels.NumberOf(sample)).back());
                             }})
                  .ok());
  EXPECT_EQ(values.size(), FleetLabels::kMostValues + 1);
  EXPECT_TRUE(values.contains("other"));
}

}  // namespace
}  // namespace isoprof
