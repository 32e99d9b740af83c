// The parts of the interpreters' readers that need no interpreter.
#include <gmock/gmock.h>

#include <cstring>

#include "runtimes/cpython/objects.h"
#include "runtimes/go/function_table.h"
#include "runtimes/lua/source_names.h"
#include "runtimes/recipe_run.h"
#include "runtimes/ruby/tick.h"
#include "runtimes/scripts/chains.h"

namespace isoprof {
namespace {

using namespace std::string_view_literals;

TEST(Chains, EndWithTheirTailOrAreNotWhole) {
  constexpr uint64_t kKey = uint64_t{1} << 63 | 5;
  const std::vector<Chain> chains =
      ChainsOf(std::vector<uint64_t>{99,         kChainHead + 3 * kChainFlag,
                                     7,          0,
                                     0,          ISOPROF_EXCERPT_MARK + 1,
                                     4096,       'x',
                                     kKey,       10,
                                     11,         12,
                                     kChainTail, 20,
                                     0,          0,
                                     kChainHead, 8,
                                     0,          0,
                                     1234,       0,
                                     0,          0,
                                     kKey});
  ASSERT_EQ(chains.size(), 2);
  EXPECT_EQ(chains[0].head.flags, 3);
  EXPECT_TRUE(chains[0].is_whole);
  EXPECT_EQ(chains[0].frames.at(0).position, 11);
  EXPECT_FALSE(chains[1].is_whole);
  ASSERT_EQ(chains[1].frames.size(), 1);
  EXPECT_EQ(chains[1].frames[0].key, kNoFunction);
}

std::vector<uint32_t> PythonLines(std::string_view table, int version) {
  ScriptFunction function{{.function_line = 100}};
  cpython::ReadLineTable(table, version, function);
  std::vector<uint32_t> lines;
  for (uint64_t position = 0; position <= function.end; position += 2)
    lines.push_back(function.LineAt(position));
  return lines;
}

TEST(PythonLineTables, HaveJumpsBackAndCodeWithoutALine) {
  // A jump of 254 lines takes two entries, the first for no code.
  EXPECT_THAT(PythonLines("\x04\x01\x02\x80\x00\x7f\x02\x7f\x02\xff"sv, 310),
              testing::ElementsAre(101, 101, 0, 355, 354, 0));
  // The same line; one more; none; 70 more, in two bytes; three fewer, in the long form.
  EXPECT_THAT(PythonLines("\x81\x00\xd8\x04\x09\xf8\xe8\x4c\x02\xf0\x07\x00\x01\x01"sv, 312),
              testing::ElementsAre(100, 100, 101, 0, 171, 168, 0));
}

TEST(RubysRecipe, NeverTakesTheThreadForItsContext) {
  const ruby::Layout layout{.context_stack_size = 8,
                            .context_frame = 16,
                            .context_thread = 48,
                            .context_machine_top = 56,
                            .context_machine_size = 64,
                            .thread_context = 48,
                            .thread_ractor = 24,
                            .frame_environment = 32,
                            .frame_size = 56};
  // The two variables lie below the thread pointer, and that of the context is set last.
  constexpr uint64_t kPointer = 1 << 20, kThread = kPointer + 256, kContext = kPointer + 512;
  std::string bytes(kPointer + 4096, '\0');
  const auto store = [&](uint64_t at, uint64_t word) {
    std::memcpy(&bytes[at], &word, sizeof word);
  };
  RecipeRun run;
  const auto follow = [&] {
    TargetMemory memory(std::make_shared<MemoryBytes>(bytes));
    memory.Allow(1 << 30);
    return ChainsOf(run.Follow(ruby::WriteRecipe(layout), memory, kPointer)).size();
  };
  store(kPointer - 16, kThread);
  store(kContext + 8, 1024);
  store(kThread + 24, kPointer + 768);
  store(kThread + 48, kContext);
  store(kContext + 16, kPointer + 1024);
  store(kContext + 48, kThread);
  store(kPointer + 1024 + 32, kPointer + 2048);
  // That word of the thread is a link of a list, which it joins later.
  for (const uint64_t link : {uint64_t{0}, uint64_t{1} << 40}) {
    store(kThread + 8, link);
    EXPECT_EQ(follow(), 0);
  }
  store(kPointer - 8, kContext);
  EXPECT_EQ(follow(), 1);
}

TEST(GoNames, LackTheArgumentsOfGenerics) {
  EXPECT_EQ(go::ShownName("a.(*List[go.shape.[]int]).Push"), "a.(*List[...]).Push");
  EXPECT_EQ(go::ShownName("a.f]["), "a.f][");
}

std::string LuaName(std::string_view line, uint32_t parameters = 1) {
  return lua::NameInSource("-- a file\r\n" + std::string(line) + "\r\nend\r\n", {2, 3, parameters});
}

TEST(LuaNames, AreThoseOfTheDefinition) {
  EXPECT_EQ(LuaName("local function f(a)"), "f");
  EXPECT_EQ(LuaName("\tfunction  M . util : split (text, ...)", 2), "M.util:split");
  EXPECT_EQ(LuaName("M.a.b = function(x) -- function(y)"), "M.a.b");
  EXPECT_EQ(LuaName("local t = { a = 1, b=function(x)"), "b");
  EXPECT_EQ(LuaName("t['on click'] = function(x)"), "on click");
  EXPECT_EQ(LuaName("s = 'function(x) \\' ' .. [=[function(y)]=]; function g(z)"), "g");
  EXPECT_EQ(LuaName("function sorted(t) table.sort(t, function(a, b) return a < b end)"), "sorted");
  EXPECT_EQ(lua::NameInSource("function f(a,\n  b)\nend", {1, 3, 2}), "f");
}

TEST(LuaNames, CountLinesAsLuaDoes) {
  constexpr std::string_view kSource =
      "s = [[\r]]\n\rfunction a() end -- one\rfunction b() end\r\n\nfunction c() end";
  EXPECT_EQ(lua::NameInSource(kSource, {3, 3, 0}), "a");
  EXPECT_EQ(lua::NameInSource(kSource, {4, 4, 0}), "b");
  EXPECT_EQ(lua::NameInSource(kSource, {6, 6, 0}), "c");
}

TEST(LuaNames, AreMissingWhereTheyCouldBeWrong) {
  EXPECT_EQ(LuaName("local result = pcall(function(a)"), "");
  EXPECT_EQ(LuaName("if f == function(a)"), "");
  EXPECT_EQ(LuaName("local a, b = function(x)"), "");
  EXPECT_EQ(LuaName("local n=0 local a, b = function(x)"), "");
  EXPECT_EQ(LuaName("function a(x) return function(y)"), "");
  EXPECT_EQ(LuaName("function f(a, b)"), "");
  EXPECT_EQ(lua::NameInSource("function f(a)\nprint(a)\nend", {1, 2, 1}), "");
  EXPECT_EQ(lua::NameInSource("function f(a) end", {7, 7, 1}), "");
}

}  // namespace
}  // namespace isoprof
