// The examples, recorded as their comments say.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/integration/weights.h"

namespace isoprof::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

std::string Example(const std::string& name) {
  return std::filesystem::path(Isoprof()).replace_filename(name);
}
std::string WhyNoLuaHost() {
  return Exists(Example("lua_host")) ? "" : "lua_host was not built; install liblua5.4-dev";
}

json TraceOf(const Recorded& recorded) {
  MustRun({Isoprof(), "export", recorded.recording, "-o", recorded.dir / "trace.json"});
  return json::parse(ReadFile(recorded.dir / "trace.json"))["traceEvents"];
}

// From the main chunk up to `burn`, if each Lua function stands in the interpreter's loop, with
// all that runs the loop among its callers.
std::string LuaFrames(const FoldedStack& stack) {
  const std::set<std::string> functions = {"errors", "throw",  "first", "body",
                                           "inner",  "second", "burn",  "sleeper"};
  // An error has unwound the loop of the functions that caught it.
  const bool has_left_loop = stack.HasCalls({"(main chunk)", "errors", "luaV_execute", "at_close"});
  if (!has_left_loop && !stack.HasCalls({"luaV_execute", "(main chunk)"})) return "misplaced";
  std::string path;
  bool is_in_loop = false;
  for (const std::string& frame : stack.frames) {
    if (functions.contains(frame) || frame.starts_with("at_")) {
      if (!is_in_loop && !(has_left_loop && frame == "errors")) return "misplaced " + frame;
      path += (path.empty() ? "" : " ") + frame;
    } else if (frame != "(main chunk)") {
      if (path.ends_with("burn") && (frame == "lua_resume" || frame == "luaV_execute"))
        return "misplaced " + frame;
      is_in_loop = frame == "luaV_execute";
    }
  }
  return path;
}

TEST(LuaHost, FramesAreRightThroughErrorsTailCallsAndCoroutines) {
  REQUIRE_BPF();
  SKIP_BECAUSE(WhyNoLuaHost());
  const Recorded recorded({Example("lua_host"), Workload("lua_frames.lua")});
  std::set<std::string> paths;
  for (const FoldedStack& stack : recorded.folded.With("burn").stacks) {
    if (!stack.Has("[truncated]")) paths.insert(LuaFrames(stack));
  }
  EXPECT_EQ(paths,
            (std::set<std::string>{"errors at_caught burn", "errors throw throw at_handler burn",
                                   "errors at_close burn", "at_tail burn",
                                   "first body inner at_started burn", "first at_yielded burn",
                                   "sleeper at_woken burn", "second body inner at_resumed burn",
                                   "second at_dead burn", "at_span burn"}));
  const double tagged_s = ReadReport(recorded.recording, {"--by", "user-tag"}).Sum("tagged").self_s;
  EXPECT_NEAR(tagged_s, recorded.folded.With("at_span").Seconds(), 0.005) << kStatistical;
}

TEST(LuaHost, ThreeIsolatesShareTwoThreads) {
  REQUIRE_BPF();
  SKIP_BECAUSE(WhyNoLuaHost());
  const std::map<std::string, std::string> functions = {
      {"orders", "best_discount"}, {"render", "trace_row"}, {"search", "build_index"}};
  Words command = {Example("lua_host")};
  for (const auto& [isolate, function] : functions) {
    command.push_back(Workload("../../examples/lua_host/scripts/" + isolate + ".lua"));
  }
  const Recorded recorded(command);
  EXPECT_THAT(recorded.outcome.out, HasSubstr("orders: 100 priced, 14 declined"));

  for (const auto& [isolate, own] : functions) {
    const Report report = ReadReport(recorded.recording, {"--isolate", isolate, "-n", "0"});
    for (const auto& [owner, function] : functions) {
      EXPECT_EQ(report.Sum(function).total_s > 0, function == own) << function << " in " << isolate;
    }
  }
  const Report collecting = ReadReport(recorded.recording, {"--vm-tag", "GC", "-n", "0"});
  EXPECT_GT(collecting.Sum("lua_gc").total_s, 0);
  EXPECT_EQ(collecting.Sum("(main chunk)").total_s, 0);

  const json slowest = json::parse(MustRun({Isoprof(), "report", recorded.recording, "--json",
                                            "--slowest", "1", "--span", "query"})
                                       .out)["rows"][0];
  EXPECT_THAT(slowest["unusual"].dump(), HasSubstr("suggest_spelling")) << kStatistical;

  const json trace = TraceOf(recorded);
  std::map<int, std::string> tracks;
  for (const json& event : trace) {
    if (event["name"] == "thread_name") tracks[event["tid"]] = event["args"]["name"];
  }
  std::map<std::string, int> counts;
  for (const json& event : trace) {
    const std::string phase = event["ph"];
    ++counts[tracks[event["tid"]] + " " + phase + " " + event["name"].get<std::string>()];
  }
  const std::map<std::string, int> expected = {{"orders X turn", 101}, {"orders X checkout", 100},
                                               {"orders b wait", 100}, {"orders e wait", 100},
                                               {"render X draw", 100}, {"render X load", 1},
                                               {"search X query", 100}};
  for (const auto& [what, count] : expected) EXPECT_EQ(counts[what], count) << what;
  EXPECT_GT(counts["search X collect"], 0);
  EXPECT_EQ(counts["search C heap KB"], 100 + counts["search X collect"]);
}

TEST(LuaHost, AFailedScriptIsNamedAndTheOthersRunOn) {
  SKIP_BECAUSE(WhyNoLuaHost());
  const TempDir dir;
  WriteFile(dir / "bad.lua", "coroutine.wrap(host.wait)('io', 1)");
  WriteFile(dir / "good.lua", "host.wait('io', 1) print('done')");
  const Outcome outcome =
      RunCommand({Example("lua_host"), dir / "bad.lua", dir / "none.lua", dir / "good.lua"});
  EXPECT_EQ(outcome.code, 1);
  EXPECT_EQ(outcome.out, "done\n");
  EXPECT_THAT(outcome.err, HasSubstr("host.wait cannot be called inside a coroutine"));
  EXPECT_THAT(outcome.err, HasSubstr("cannot open " + dir / "none.lua"));
}

TEST(LuaHost, CoroutinesPassValuesAndErrorsAsInStockLua) {
  SKIP_BECAUSE(WhyNoLuaHost());
  const TempDir dir;
  WriteFile(dir / "a.lua", R"lua(
    local co = coroutine.create(function(a, b) print(coroutine.yield(a + b, nil)) error({}) end)
    print(coroutine.resume(co, 1, 2))
    print((coroutine.resume(co, "x", "y")))
    print(coroutine.resume(co))
    print(pcall(coroutine.wrap(function()
      local _ <close> = setmetatable({}, {__close = function(_, e) error(e .. " closed", 0) end})
      error("failed", 0)
    end))))lua");
  EXPECT_EQ(
      MustRun({Example("lua_host"), dir / "a.lua"}).out,
      "true\t3\tnil\nx\ty\nfalse\nfalse\tcannot resume dead coroutine\nfalse\tfailed closed\n");
}

TEST(LuaHost, AllocationsGoToTheirFunctionsAndIsolates) {
  SKIP_BECAUSE(WhyNoLuaHost());
  const std::string scripts = Workload("../../examples/lua_host/scripts/");
  const Recorded run({Example("lua_host"), scripts + "search.lua", scripts + "orders.lua"},
                     {"--event", "allocations"});
  const json search = ReportJson(run.recording, {"--isolate", "search", "--frames", "script"});
  EXPECT_GT(SumOf(search, "self", "build_index"), 0.9 * SumOf(search, "self", "*")) << kStatistical;
  EXPECT_EQ(SumOf(search, "total", "parse_order"), 0);
  EXPECT_EQ(search["live"], 0) << "each state is closed in the end";
  EXPECT_GT(search["live_peak"], 0);
}

TEST(Hello, HasTwoIsolatesAndAnInterpreterFrame) {
  REQUIRE_BPF();
  const Recorded recorded({Example("hello")});
  const Report report = ReadReport(recorded.recording, {"--by", "isolate"});
  EXPECT_GT(report.Sum("busy").self_s, report.Sum("quiet").self_s) << kStatistical;
  EXPECT_GT(report.Sum("quiet").self_s, 0);
  EXPECT_GT(ReadReport(recorded.recording, {"--isolate", "busy"}).Sum("spin").self_s, 0);
  // Interpret is inlined into main, and stays the caller of the frame that it pushes.
  EXPECT_EQ(recorded.folded.With("spin").Share([](const FoldedStack& stack) {
    return stack.HasCalls({"main", "Interpret", "spin"});
  }),
            1)
      << recorded.folded.Heaviest();
}

}  // namespace
}  // namespace isoprof::test
