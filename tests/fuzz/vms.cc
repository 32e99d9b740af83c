// What is read of a VM that runs: its memory at the tick and later, and its source maps.
#include "bpf/recipe_steps.h"
#include "runtimes/go/tick.h"
#include "runtimes/lua/source_names.h"
#include "runtimes/scripts/chains.h"
#include "runtimes/source_maps/source_map.h"
#include "tests/fuzz/target.h"
#include "tests/support/node_snapshot.h"
#include "tests/support/stopped_vm.h"

namespace isoprof::fuzz {
namespace {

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
  const std::span<const uint64_t> findings(run->words + ISOPROF_FINDINGS_AT, run->count);
  v8::Tick(findings).Find(1);
  (void)ChainsOf(findings);
  (void)go::Tick(findings);
  Expect(FindingsOf(findings, 1).size() <= findings.size(), "a part lies within the whole");
}

Seeds RecipeSeeds() {
  v8::Layout layout{};
  layout.arch = Arch::kX86_64;
  return {BytesOf(v8::WriteRecipe(layout, -80)) + std::string(64, '\1')};
}

// Each 16 bytes change one of the words.
std::vector<test::Patch> PatchesOf(std::string_view input, const std::vector<test::Patch>& words) {
  const auto word_at = [&](uint32_t at) { return words[at % words.size()]; };
  std::vector<test::Patch> patches;
  while (!input.empty() && patches.size() < 256) {
    const uint64_t address = word_at(Take<uint32_t>(input)).address;
    const auto like = Take<uint32_t>(input);
    patches.push_back({address, (like % 2 ? word_at(like / 2).word : 0) + Take<uint64_t>(input)});
  }
  return patches;
}

// These three read a snapshot of the VM on PATH.
void RunV8(std::string_view input) {
  static const test::NodeSnapshot snapshot(FUZZ_WORKLOADS);
  Expect(snapshot.Name(PatchesOf(input, snapshot.words())).size() >= snapshot.sites().size(),
         "every frame stays");
}

void RunStopped(test::StoppedVm& vm, std::string_view input) {
  Expect(!vm.Read(PatchesOf(input, vm.words())).frames.empty(), "the leaf stays");
}

void RunHotSpot(std::string_view input) {
  static test::StoppedVm vm(test::StillJava(FUZZ_WORKLOADS));
  RunStopped(vm, input);
}

void RunDartVm(std::string_view input) {
  static test::StoppedVm vm(test::StillDart(FUZZ_WORKLOADS));
  RunStopped(vm, input);
}

// The first byte chooses one.
void RunInterpreters(std::string_view input) {
  static test::StoppedVm vms[] = {
      test::StoppedVm(test::StillScript("python3", FUZZ_WORKLOADS "/py_work.py"), false),
      test::StoppedVm(test::StillScript("ruby", FUZZ_WORKLOADS "/rb_work.rb"), false),
      test::StoppedVm(test::StillScript("lua5.4", FUZZ_WORKLOADS "/lua_work.lua"), false)};
  test::StoppedVm& vm = vms[Take<uint8_t>(input) % std::size(vms)];
  Expect(vm.Read(PatchesOf(input, vm.words())).frames.size() <= ISOPROF_MAX_FINDINGS,
         "its frames are bounded");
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

Seeds PatchSeeds() { return {BytesOf(1, 1, uint64_t{0}), std::string(160, '\7')}; }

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
    (void)map->NameOf(script, at, "f");
  }
}

Seeds SourceMapSeeds() {
  const std::string map =
      R"({"version":3,"sourceRoot":"r","sources":["a.ts"],"names":["g"],"mappings":"AAAA,SAASA,EAAE;A"})";
  return {"function f(){}\n" + map, R"(class f{constructor(){}})"
                                    "\n"
                                    R"({"sections":[{"offset":{"line":0,"column":0},"map":)" +
                                        map + "}]}"};
}

}  // namespace

const Target kRecipe{"recipe", RunRecipe, RecipeSeeds};
const Target kV8{"v8", RunV8, PatchSeeds};
const Target kHotSpot{"hotspot", RunHotSpot, PatchSeeds};
const Target kDartVm{"dart_vm", RunDartVm, PatchSeeds};
const Target kInterpreters{"interpreters", RunInterpreters, PatchSeeds};
const Target kLuaSource{"lua_source", RunLuaSource, LuaSourceSeeds};
const Target kSourceMap{"source_map", RunSourceMap, SourceMapSeeds};

}  // namespace isoprof::fuzz
