// What the readers of VMs share or take from files: recipes with their findings, and sources.
#include "bpf/recipe_steps.h"
#include "runtimes/dart/tick.h"
#include "runtimes/go/tick.h"
#include "runtimes/lua/source_names.h"
#include "runtimes/scripts/chains.h"
#include "runtimes/source_maps/source_map.h"
#include "runtimes/v8/tick.h"
#include "tests/fuzz/target.h"

namespace isoprof::fuzz {
namespace {

void ParseFindings(std::span<const uint64_t> findings) {
  v8::Tick(findings).Find(1);
  (void)ChainsOf(findings);
  (void)go::Tick(findings);
  (void)dart::Tick(findings);
  (void)dart::SearchTick(findings);
  (void)ExcerptsOf(findings);
  Expect(FindingsOf(findings, 1).size() <= findings.size(), "a part lies within the whole");
}

// A recipe, and then the memory that it reads, which repeats at every address.
void RunRecipe(std::string_view input) {
  const auto recipe = Take<isoprof_recipe>(input);
  const auto run = std::make_unique<isoprof_recipe_run>();
  int reads = 0;
  isoprof_recipe_begin(run.get(), recipe.id, 0, 0, 0);
  isoprof_recipe_follow(*run, recipe, {}, [&](void* to, uint64_t from, size_t size) {
    std::string_view bytes = input.substr(from % (input.size() + 1));
    TakeBytes(bytes, to, size);
    return ++reads % 7 != 0;
  });
  Expect(reads <= ISOPROF_TURNS_OF_TICK && run->count <= ISOPROF_MAX_FINDINGS,
         "it keeps its budget");
  ParseFindings({run->words + ISOPROF_FINDINGS_AT, run->count});
  // Under the fallback, the process could have written any words.
  std::vector<uint64_t> words(input.size() / 8);
  for (uint64_t& word : words) word = Take<uint64_t>(input);
  ParseFindings(words);
}

Seeds RecipeSeeds() {
  v8::Layout layout{};
  layout.arch = Arch::kX86_64;
  Seeds seeds;
  for (const isoprof_recipe& recipe :
       {v8::WriteRecipe(layout, -80), go::WriteRecipe({}), dart::WriteSearchRecipe()})
    seeds.push_back(BytesOf(recipe) + std::string(64, '\1'));
  return seeds;
}

// A function's place, and then the text that it is looked up in.
void RunLuaSource(std::string_view input) {
  const lua::Definition definition{Take<uint8_t>(input), Take<uint8_t>(input),
                                   Take<uint8_t>(input)};
  Expect(lua::NameInSource(input, definition).size() <= input.size(), "a name is part of the text");
}

Seeds LuaSourceSeeds() {
  return {"\1\2\2t = { ['a'] = 1, b = function(x, --[==[ c ]==] y)\nend }",
          "\1\1\1function a.b:c(...) end"};
}

// A script's line, and then its map.
void RunSourceMap(std::string_view input) {
  const size_t end = std::min(input.find('\n'), input.size());
  const std::u16string text(input.begin(), input.begin() + end);
  const Script script("/a.js", text + u"\n//# sourceMappingURL=a.map", {});
  (void)FromBase64(input);
  const Result<SourceMap> map = SourceMap::Parse(input.substr(end), script, "/");
  for (int32_t at = 0; map.ok() && script.Has(at); ++at) {
    const auto origin = map->OriginOf(script, at);
    Expect(!origin || origin->place.line >= 0, "lines count from 0");
    for (const char* name : {"f", "C.f"}) (void)map->NameOf(script, at, name);
  }
}

Seeds SourceMapSeeds() {
  const std::string map =
      R"({"version":3,"sourceRoot":"r","sources":["a.ts"],"names":["g"],"mappings":"AAAA,SAASA,EAAE;A"})";
  const std::string of_class =
      R"({"version":3,"sources":["a.ts"],"names":["g"],"mappings":"AAAA,MAAMA"})";
  return {"class f{constructor(){}};C.prototype.f=function(){}\n" + of_class,
          "function f(){}\n" + map,
          R"(class f{constructor(){}})"
          "\n"
          R"({"sections":[{"offset":{"line":0,"column":0},"map":)" +
              map + "}]}"};
}

}  // namespace

const Target kRecipe{"recipe", RunRecipe, RecipeSeeds};
const Target kLuaSource{"lua_source", RunLuaSource, LuaSourceSeeds};
const Target kSourceMap{"source_map", RunSourceMap, SourceMapSeeds};

}  // namespace isoprof::fuzz
