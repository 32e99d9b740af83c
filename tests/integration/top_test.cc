// `isoprof top`, in a terminal that tmux emulates, and to a pipe.
#include <gmock/gmock.h>

#include <csignal>
#include <optional>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr char kScript[] = R"(
local function leaf() local sum = 0; for i = 1, 100000 do sum = sum + i % 7 end; return sum end
local function often() leaf(); leaf(); leaf() end
local function seldom() leaf() end
while true do often(); seldom() end
)";

class Top : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_BPF();
    WriteFile(dir_ / "work.lua", kScript);
    script_.emplace(Words{"bash", "-c", "exec -a $'lua: \\e[31mred' lua5.4 work.lua"},
                    RunOptions{.folder = dir_.path()});
    native_.emplace(Words{Program("split"), "1000"});
    WaitForCpu(script_->pid(), 0.05);
    // sh leaves the terminal's modes alone, as bash would not.
    server_.emplace(Words{"tmux", "-S", dir_ / "socket", "-f", "/dev/null", "-D"});
    ASSERT_TRUE(WaitUntil([&] { return Exists(dir_ / "socket"); }));
    Tmux({"new-session", "-d", "-x", "100", "-y", "24", "-c", dir_.path(), "env PS1='$ ' sh"});
  }

  void TearDown() override {
    if (server_) RunCommand({"tmux", "-S", dir_ / "socket", "kill-server"});
  }

  std::string Tmux(const Words& words) const {
    return MustRun(Words{"tmux", "-u", "-S", dir_ / "socket"} + words).out;
  }
  std::string Screen() const { return Tmux({"capture-pane", "-p"}); }
  void Press(const Words& keys) const { Tmux(Words{"send-keys"} + keys); }

  testing::AssertionResult Shows(const testing::Matcher<std::string>& wanted) const {
    if (WaitUntil([&] { return wanted.Matches(Screen()); }, 30)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the screen is:\n" << Screen();
  }
  testing::AssertionResult Shows(const char* pattern) const {
    return Shows(ContainsRegex(pattern));
  }

  // Returns its pid.
  pid_t Start() const {
    const std::string pids = std::to_string(script_->pid()) + "," + std::to_string(native_->pid());
    Press({"clear; stty -g >before; sh -c 'echo $$ >pid; exec " + Isoprof() + " top -p " + pids +
               "'; echo code $?",
           "Enter"});
    EXPECT_TRUE(Shows(" leaf +work.lua"));
    return std::stoi(ReadFile(dir_ / "pid"));
  }

  void ExpectOldTerminal() const {
    EXPECT_TRUE(WaitUntil([&] {
      return Tmux({"display-message", "-p",
                   "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"}) == "0 1 0\n";
    }));
    Press({"stty -g | cmp - before && echo as $((1 + 1)) peas", "Enter"});
    EXPECT_TRUE(Shows("as 2 peas"));
  }

  TempDir dir_;
  std::optional<Process> script_, native_, server_;
};

TEST_F(Top, LeadsFromAProcessToItsFunctionsAndTheirCallers) {
  Start();
  // Native code keeps its frames beside a script, which has only its own.
  EXPECT_TRUE(Shows(" Spin +split_program"));
  EXPECT_THAT(Screen(), Not(HasSubstr("lua_pcallk")));
  Press({"2"});
  EXPECT_TRUE(Shows("by isolate.*no isolate"));
  Press({"Tab"});
  EXPECT_TRUE(Shows(testing::AllOf(HasSubstr("by process"), HasSubstr("lua: \\x1b[31mred"))));

  Press({"/", "R", "E", "D", "Enter"});
  EXPECT_TRUE(Shows(testing::AllOf(HasSubstr("filter 'RED'"), Not(HasSubstr("split_program")))));
  Press({"Enter"});
  EXPECT_TRUE(
      Shows(testing::AllOf(ContainsRegex("> by function.* leaf "), Not(HasSubstr("Spin")))));
  Press({"c"});
  EXPECT_TRUE(Shows("callers of leaf.*[678][0-9].[0-9]%  often .* seldom "));
  Press({"Down", "Enter"});
  EXPECT_TRUE(Shows("callers of seldom\n.*caller.*main chunk"));
  Press({"Left", "Left", "Enter"});
  EXPECT_TRUE(Shows("> leaf\n.*callee.*\\[itself\\] +work.lua"));
  Press({"Left", "Left", "Left", "6", "/", "l", "u", "a", ":", "Enter"});
  EXPECT_TRUE(Shows("by title, filter 'lua:'\n"));
  Press({"Enter", "n", "/", "p", "c", "a", "l", "l", "Enter"});
  EXPECT_TRUE(Shows("all frames.*lua_pcallk"));
}

TEST_F(Top, PausesAndSavesWhatItShows) {
  Start();
  Press({"3", "/", "s", "p", "l", "i", "t", "Enter", "Enter"});
  ASSERT_TRUE(Shows("split_program \\([0-9]+\\) > by function"));
  Press({"p"});
  ASSERT_TRUE(Shows("PAUSED"));
  const std::string paused = Screen();
  WaitForCpu(native_->pid(), 1.5);
  EXPECT_EQ(Screen(), paused);

  Press({"s"});
  ASSERT_TRUE(Shows("saved top.0001.isoprof"));
  const Report saved = ReadReport(dir_ / "top.0001.isoprof", {"--by", "process"});
  ASSERT_EQ(saved.rows.size(), 1U);
  EXPECT_EQ(saved.rows[0].name, "split_program");
  std::string digits = paused;
  std::erase(digits, ',');
  EXPECT_THAT(digits, HasSubstr(" " + std::to_string(saved.samples) + " samples"));

  Press({"Space"});
  EXPECT_TRUE(Shows(Not(HasSubstr("PAUSED"))));
  Press({"q"});
  EXPECT_TRUE(Shows("isoprof: saved top.0001.isoprof\ncode 0"));
  ExpectOldTerminal();
}

TEST_F(Top, SurvivesAnySize) {
  Start();
  for (const auto& [columns, rows] :
       {std::pair("1", "1"), {"20", "4"}, {"250", "70"}, {"60", "12"}}) {
    Tmux({"resize-window", "-x", columns, "-y", rows});
    Press({"Down", "NPage", "Home"});
    WaitForCpu(native_->pid(), 0.1);
  }
  EXPECT_TRUE(Shows("^isoprof top: ([^\n]*\n){11}q quit[^\n]*\n$"));
  EXPECT_TRUE(Shows(" leaf "));
}

TEST_F(Top, RestoresTheTerminalHoweverItEnds) {
  Start();
  Press({"C-c"});
  EXPECT_TRUE(Shows("code 0"));
  ExpectOldTerminal();
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGKILL}) {
    SCOPED_TRACE(signal);
    kill(Start(), signal);
    // After the last two, the shell may write on the screen that is about to go.
    if (signal != SIGQUIT && signal != SIGKILL) {
      EXPECT_TRUE(Shows("code 0"));
    }
    ExpectOldTerminal();
  }
}

// The capabilities of this terminal ask for pauses.
TEST_F(Top, LeavesNoPaddingOnTheScreenWhenItIsKilled) {
  Press({"export TERM=vt100", "Enter"});
  kill(Start(), SIGKILL);
  ExpectOldTerminal();
  EXPECT_THAT(Tmux({"capture-pane", "-p", "-S", "-"}), Not(HasSubstr("$<")));
}

TEST_F(Top, GivesTheTerminalBackWhileItIsSuspended) {
  Start();
  Press({"C-z"});
  EXPECT_TRUE(Shows("Stopped"));
  ExpectOldTerminal();
  Press({"fg", "Enter"});
  EXPECT_TRUE(Shows(" leaf +work.lua"));
}

class PlainTop : public BothBackends {};
ON_BOTH_BACKENDS(PlainTop);

TEST_P(PlainTop, PrintsEachWindowAndTheLastToAPipe) {
  const TempDir dir;
  const Outcome outcome =
      MustRun({Isoprof(), "top", "--backend", GetParam(), "--", Program("split"), "1.6"},
              {.folder = dir.path()});
  EXPECT_THAT(outcome.out, ContainsRegex("isoprof top: .*HotThree.*isoprof top: .* Spin .*"
                                         "isolate.*process.*split_program"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("\033")));
  EXPECT_EQ(dir.List(), Words());
}

TEST_P(PlainTop, EndsWithItsReaderAndEndsItsCommand) {
  const Outcome outcome =
      MustRun({"bash", "-o", "pipefail", "-c", R"("$0" top --backend "$1" "$2" 1000 | head -n 1)",
               Isoprof(), GetParam(), Program("split")});
  EXPECT_THAT(outcome.out, testing::StartsWith("isoprof top: "));
}

}  // namespace
}  // namespace isoprof::test
