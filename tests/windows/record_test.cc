// isoprof.exe as a user runs it, in a folder whose name no ANSI code page can spell.
#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "compat/child_process.h"
#include "compat/file.h"
#include "compat/windows/win32.h"
#include "tests/support/statistical.h"

namespace isoprof {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Words = std::vector<std::string>;
using testing::HasSubstr;

constexpr char kTarget[] = "zïel 目標.exe";

fs::path BinFolder() {
  wchar_t path[MAX_PATH] = {};
  GetModuleFileNameW(nullptr, path, MAX_PATH);
  return fs::path(path).parent_path();
}

template <typename Condition>
bool Await(Condition condition) {
  for (const ULONGLONG end = GetTickCount64() + 60'000; !condition(); Sleep(10)) {
    if (GetTickCount64() > end) return false;
  }
  return true;
}

std::string Contents(const std::string& path) {
  const Result<std::string> text = ReadWholeFile(path);
  return text.ok() ? *text : text.error().message;
}

// Its output goes to NAME.txt.
std::unique_ptr<ChildProcess> Launch(const std::string& name, const Words& words,
                                     const std::map<std::string, std::string>& environment = {}) {
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  const UniqueHandle output(CreateFileW(Wide(name + ".txt").c_str(), GENERIC_WRITE,
                                        FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited,
                                        CREATE_ALWAYS, 0, nullptr));
  const HANDLE own[] = {GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE)};
  SetStdHandle(STD_OUTPUT_HANDLE, output.get());
  SetStdHandle(STD_ERROR_HANDLE, output.get());
  auto child = ChildProcess::LaunchHeld({words[0], words, environment}, *SaveInheritance());
  SetStdHandle(STD_OUTPUT_HANDLE, own[0]);
  SetStdHandle(STD_ERROR_HANDLE, own[1]);
  if (!child.ok()) throw std::runtime_error(child.error().message);
  EXPECT_FALSE((*child)->Release());
  return std::move(*child);
}

int ExitCodeOf(ChildProcess& child) {
  if (Await([&] { return child.Exit().has_value(); })) return child.Exit()->code;
  TerminateProcess(UniqueHandle(OpenProcess(PROCESS_TERMINATE, FALSE, child.pid())).get(), 1);
  return -1;
}

// Returns what it printed.
std::string Isoprof(Words words, int expected_code = 0) {
  words.insert(words.begin(), Narrow((BinFolder() / "isoprof.exe").native()));
  const int code = ExitCodeOf(*Launch("isoprof", words));
  const std::string output = Contents("isoprof.txt");
  EXPECT_EQ(code, expected_code) << output;
  return output;
}

Json Report(const std::string& by = "function", const Words& filter = {}) {
  Words words{"report", "profile.isoprof", "--json", "--by", by};
  words.insert(words.end(), filter.begin(), filter.end());
  return Json::parse(Isoprof(words));
}

double Seconds(const Json& report, const std::string& name, const char* kind = "total_s") {
  double seconds = 0;
  for (const Json& row : report.at("rows")) {
    if (row.at("name") == name) seconds += row.at(kind).get<double>();
  }
  return seconds;
}

// The folded stacks that hold `frame`.
Words StacksWith(const std::string& frame) {
  Isoprof({"export", "profile.isoprof", "-o", "stapel ☃.folded"});
  const std::string text = Contents("stapel ☃.folded");
  Words stacks;
  for (const std::string_view line : Split(text, "\n")) {
    if (line.find(frame) != std::string::npos) stacks.emplace_back(line);
  }
  EXPECT_FALSE(stacks.empty()) << "no " << frame << " in " << text;
  return stacks;
}

auto AreWholeAndHave(const std::string& calls) {
  return testing::Each(
      testing::AllOf(testing::StartsWith("RtlUserThreadStart;"), HasSubstr(calls)));
}

class Record : public testing::Test {
 protected:
  Record() {
    fs::create_directory(folder_);
    fs::current_path(folder_);
    fs::copy_file(BinFolder() / "target.exe", Wide(kTarget));
    for (const char* name : {"pluginFirst.dll", "pluginSecond.dll"})
      fs::copy_file(BinFolder() / name, name);
  }
  ~Record() override {
    fs::current_path(BinFolder());
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  const fs::path folder_ =
      fs::temp_directory_path() / (L"prüfung 試験 " + std::to_wstring(GetTickCount64()) + L"-" +
                                   std::to_wstring(GetCurrentProcessId()));
};

TEST_F(Record, ACommandHasWholeStacksNamesSharesAndItsExitCode) {
  Isoprof({"record", "--", kTarget, "threads"}, 7);
  EXPECT_THAT(StacksWith("Heavy"), AreWholeAndHave(";Split;Heavy"));
  const Json functions = Report();
  EXPECT_NEAR(Seconds(functions, "Heavy") / Seconds(functions, "Split"), 0.75, 0.05)
      << kStatistical;
  EXPECT_EQ(Seconds(functions, "Nap"), 0);
  EXPECT_THAT(functions.dump(), HasSubstr(std::string(kTarget) + '"'));
  EXPECT_GE(Seconds(Report("thread"), "wörker ☃") + 1e-6, Seconds(functions, "Split"));
}

TEST_F(Record, WallModeSeesASleeperForAsLongAsItSleeps) {
  Isoprof({"record", "--mode", "wall", "-F", "200", "--", kTarget, "threads"}, 7);
  EXPECT_THAT(StacksWith(";Nap"), AreWholeAndHave(";Nap"));
  const double working = Seconds(Report(), "Split");
  EXPECT_NEAR(Seconds(Report("function", {"--thread", "sleeper"}), "Nap"), working, working / 10)
      << kStatistical;
}

TEST_F(Record, AChildIsFollowedAndHandsOverEveryEvent) {
  Isoprof({"record", "--", kTarget, "parent"});
  EXPECT_THAT(StacksWith("Heavy"), AreWholeAndHave(";Split;Heavy"));
  const Json tenant = Report("function", {"--isolate", "tenant"});
  EXPECT_EQ(tenant.at("events"), 20);
  EXPECT_EQ(Seconds(tenant, "Split"), Seconds(Report(), "Split"));
}

TEST_F(Record, ARunningProcessIsRecordedWithItsIsolatesAndRunsOn) {
  const auto target = Launch("target", {kTarget, "vm", "serve"});
  ASSERT_TRUE(Await([] { return fs::exists("ready"); }));
  Isoprof({"record", "-p", std::to_string(target->pid()), "-d", "1s"});
  EXPECT_FALSE(target->Exit());
  fs::create_directory("stop");
  EXPECT_EQ(ExitCodeOf(*target), 0);
  EXPECT_THAT(StacksWith("Heavy"), AreWholeAndHave(";Split;Heavy"));
  const Json tenant = Report("function", {"--isolate", "tenant"});
  EXPECT_GT(tenant.at("events"), 0);
  EXPECT_EQ(Seconds(tenant, "Split"), Seconds(Report(), "Split"));
  EXPECT_GT(Seconds(Report("thread"), kTarget), 0);
}

TEST_F(Record, AFibersStackIsCopiedToItsOwnTop) {
  Isoprof({"record", "--", kTarget, "fiber"});
  EXPECT_THAT(StacksWith("Heavy"), testing::Each(HasSubstr(";OnFiber;Split;Heavy")));
}

TEST_F(Record, ADllInThePlaceOfAnotherHasItsOwnNames) {
  for (const char* address_space : {"plain", "crowded"}) {
    SCOPED_TRACE(address_space);
    Isoprof({"record", "--", kTarget, "plugins", address_space});
    const Json report = Report();
    for (const std::string name : {"First", "Second"}) {
      EXPECT_NEAR(Seconds(report, name + "PluginWork") / Seconds(report, "Use" + name), 1, 0.25)
          << kStatistical;
      EXPECT_THAT(StacksWith(name + "PluginWork"), AreWholeAndHave(";Use"));
    }
  }
}

TEST_F(Record, ThreadsThatHoldTheLoadersAndHeapsLocksGoOnWhenSampledFromWithin) {
  const auto target = Launch("target", {kTarget, "locks"},
                             {{"ISOPROF_OUTPUT", "profile.isoprof"}, {"ISOPROF_RATE", "2000"}});
  ASSERT_EQ(ExitCodeOf(*target), 0) << Contents("target.txt");
  const Json report = Report();
  EXPECT_GT(report.at("samples"), 50) << kStatistical;
  EXPECT_GT(Seconds(report, "Churn"), 0.8 * report.at("sampled_s").get<double>()) << kStatistical;
}

TEST_F(Record, TheyAlsoGoOnWhenSampledFromOutside) {
  Isoprof({"record", "-F", "2000", "--", kTarget, "locks"});
  EXPECT_GT(Seconds(Report(), "Churn"), 0);
}

TEST_F(Record, ArgumentsReachTheCommandAsTheyWere) {
  Isoprof({"record", "--", "zïel 目標", "arguments", "", "two words", "a \"b\" c\\", "\\\\\"",
           "日本語"});
  Isoprof({"record", "--", kTarget, "arguments", "other"}, 1);
}

TEST_F(Record, BadTargetsAndOutputsAreRefusedWithTheReason) {
  EXPECT_THAT(Isoprof({"record", "--", "fehlt ☃"}, 127), HasSubstr("'fehlt ☃': command not found"));
  EXPECT_THAT(Isoprof({"record", "--", "isoprof.txt"}, 126), HasSubstr("not a program"));
  EXPECT_THAT(Isoprof({"record", "-p", "999996"}, 125), HasSubstr("no such process"));
  EXPECT_THAT(Isoprof({"record", "-p", std::to_string(GetCurrentThreadId())}, 125),
              HasSubstr("Use -p " + std::to_string(GetCurrentProcessId())));
  fs::create_directory("folder.json");
  EXPECT_THAT(Isoprof({"record", "-o", "folder.json", "--", kTarget, "vm"}, 125),
              HasSubstr("it is a folder"));
  EXPECT_FALSE(fs::exists("profile.isoprof") || fs::exists("profile.isoprof.partial"));
}

}  // namespace
}  // namespace isoprof
