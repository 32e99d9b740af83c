// A stock Lua gives its known answers, as a program and as a library.
#include "tests/runtimes/interpreters.h"

namespace isoprof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Lua : public Interpreter {
 protected:
  Lua() : Interpreter("ISOPROF_LUAS", "lua_work.lua") {}
};

TEST_F(Lua, HasItsSplitAndALineOnlyWhereItIsCurrent) {
  ForEach([&] {
    const bool is_current = MustRun({program, "-v"}).out.starts_with("Lua 5.3");
    EXPECT_NEAR(Shown("share of the hot line", ExpectSplitWithBothBackends()), is_current ? 0.8 : 0,
                is_current ? 0.2 : 0)
        << kStatistical;
  });
}

TEST_F(Lua, ThatAlreadyRunsHasDeepStacks) {
  ForEach([&] { ExpectDeepStacksOfOneThatRuns(); });
}

TEST_F(Lua, NamesCodeThatDiesYoung) {
  ForEach([&] { ExpectJobsThatDieToKeepTheirNames(); });
}

TEST_F(Lua, HasItsOwnView) {
  ForEach([&] {
    ExpectItsOwnViews([](const InterpretedFrame& frame) {
      return frame.file.empty()
                 ? ""
                 : std::to_string(frame.function_line) + ":" + std::to_string(frame.line);
    });
  });
}

TEST_F(Lua, HasItsAuthorsNamesAndCoroutinesUnderTheirResumers) {
  ForEach([&] {
    const Folded folded = Record(Command({"kinds", "0.6"})).folded;
    const Folded spinning = folded.With("spin");
    const Words resumed = {"main chunk", "modes.kinds", "coroutine.resume",         "lua_resume",
                           "outer",      "pcall",       "function <lua_work.lua:*>"};
    ExpectOf(spinning, "inner", Through(resumed + Words{"lua_resume", "inner", "spin"}));
    ExpectOf(spinning, "Mill:grind", Through(resumed + Words{"Mill:grind", "spin"}));
    ExpectOf(spinning, "compare",
             Through({"modes.kinds", "table.sort", "lua_callk", "compare", "spin"}));
    for (const char* name : {"Mill.parts.wheel", "turn"})
      ExpectOf(spinning, name, Through({"modes.kinds", name, "spin"}));
    ExpectOf(folded, "string.rep", Through({"modes.kinds", "string.rep"}));
    ExpectFewFlaws(folded);
  });
}

TEST_F(Lua, TakesNoNameFromAFileThatHasChanged) {
  WriteFile(work / "a.lua", R"(local function wait(seconds) while os.clock() < seconds do end end
local function before() wait(0.4) end
wait(0.2)
local source = io.open("a.lua"):read("a"):gsub("before", "later")
io.open("a.lua", "w"):write(source):close()
before())");
  const Folded folded = Record({"lua5.4", "a.lua"}).folded;
  EXPECT_GT(folded.Share("function <a.lua:2>"), 0.3) << kStatistical << folded.Heaviest();
  EXPECT_EQ(folded.Share("later"), 0);
}

// The kernel maps the program before it lays out the arguments. So the recorder, which knows the
// file from the first run, has a recipe ready before the exec has ended.
TEST_F(Lua, WhoseExecIsSlowKeepsItsRecipe) {
  WriteFile(work / "a.lua", R"(local function wait(seconds) while os.clock() < seconds do end end
wait(os.clock() + 0.2))");
  WriteFile(work / "a.py", R"(import resource, subprocess
resource.setrlimit(resource.RLIMIT_STACK, (32 << 20, 32 << 20))
for _ in range(5): subprocess.run(["lua5.4", "a.lua"] + [""] * 600_000, check=True))");
  const Folded folded = Record({"python3", "a.py"}).folded.With("clock");
  EXPECT_GT(folded.Share("wait"), 0.9) << kStatistical << folded.Heaviest();
}

// Each has a recipe, and a tick follows both.
TEST_F(Lua, AsALibraryInPythonHasItsStatesUnderPythonsFrames) {
  WriteFile(work / "a.py", R"(import ctypes, time
lua = ctypes.CDLL("liblua5.4.so.0")
lua.luaL_newstate.restype = ctypes.c_void_p
def enter(state, name):
    lua.luaL_loadstring(state, b"local function %s() for i = 1, 3e6 do end end %s();" % (name, name))
    lua.lua_pcallk(state, 0, 0, 0, None, None)
states = [(ctypes.c_void_p(lua.luaL_newstate()), name) for name in (b"first", b"second")]
time.sleep(0.1)
for _ in range(20):
    for state, name in states: enter(state, name))");
  const Recorded run = Record({"/usr/bin/python3", "a.py"});
  std::set<std::string> isolates;
  for (const char* name : {"first", "second"}) {
    ExpectOf(run.folded, name, Through({"<module>*", "enter", "lua_pcallk", "main chunk*", name}));
    const auto own = Distinct(ReadTimeline(run.recording).SamplesIn(name), &Placed::isolate);
    EXPECT_THAT(own, ElementsAre(testing::StartsWith("state ")));
    isolates.insert(own.begin(), own.end());
  }
  EXPECT_EQ(isolates.size(), 2);
}

// The host links Lua statically, and exports nothing.
TEST_F(Lua, SaysWhereAStateWithoutAProtectedCallRuns) {
  WriteFile(work / "a.c", R"(#include <lauxlib.h>
static int enter(lua_State* outer) {
  lua_State* inner = lua_newthread(outer);
  luaL_loadstring(inner, "for i = 1, 1e8 do end");
  lua_call(inner, 0, 0);
  return 0;
}
int main(void) {
  lua_State* state = luaL_newstate();
  lua_register(state, "enter", enter);
  return luaL_dostring(state, "enter();");
})");
  MustRun({"gcc", "a.c", "-I/usr/include/lua5.4", "-l:liblua5.4.a", "-lm"},
          {.folder = work.path()});
  EXPECT_GT(Record({"./a.out"}).folded.Share(Through({"main chunk", "lua_callk", "[unknown]"})),
            0.8)
      << kStatistical;
}

TEST_F(Runtime, ThatCannotBeReadIsNamedWithWhatHelps) {
  const std::string loop = "while os.clock() < 0.2 do end";
  for (const auto& [command, said] : std::vector<std::pair<Words, std::string>>{
           {{"lua5.1", "-e", loop}, "Lua 5.1.5 cannot be read"},
           {{"luajit", "-e", loop}, "LUAJIT_USE_PERFTOOLS"},
           {{"php", "-r", "for ($i = 0; $i < 3e7; $i++);"}, "opcache.jit_debug"},
           {{"perl", "-e", "1 for 1..1e7"}, "Perl cannot be read"}})
    EXPECT_THAT(Record(command).outcome.err, HasSubstr(said));
}

}  // namespace
}  // namespace isoprof::test
