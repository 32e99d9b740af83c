// One libFuzzer program for every parser. scripts/by-hand/fuzz builds and runs it.
//
//   fuzzer                                 lists the targets
//   fuzzer --seeds=FOLDER --target=NAME    writes a target's seeds
//   fuzzer --target=NAME [ARGUMENT...]     fuzzes it, or runs a saved input; the rest is
//   libFuzzer's
#include <cstdint>
#include <fstream>
#include <iostream>
#include <span>

#include "tests/fuzz/target.h"

namespace isoprof::fuzz {
namespace {

constexpr const Target* kTargets[] = {
    &kRecording,   &kRegion,    &kRing,    &kCapture, &kExpression,  &kJitdump, &kPerfMap,
    &kChromeTrace, &kDart,      &kElf,     &kPe,      &kMachO,       &kSymbol,  &kMachineCode,
    &kRecipe,      &kV8,        &kHotSpot, &kDartVm,  &kPython,      &kRuby,    &kLua,
    &kLuaSource,   &kSourceMap, &kGo,      &kVmFile,  &kFrameLayout, &kPattern, &kReplay};

const Target* g_target = nullptr;

std::string ValueOf(std::span<char*> arguments, std::string_view flag) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(flag)) return std::string(argument.substr(flag.size()));
  }
  return {};
}

void WriteSeeds(const std::string& folder) {
  int number = 0;
  for (const std::string& seed : g_target->make_seeds()) {
    std::ofstream file(folder + "/seed-" + std::to_string(++number), std::ios::binary);
    Expect((file << seed).flush().good(), "the folder for seeds can be written");
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::span<char*> arguments(*argv, *argc);
  for (const Target* target : kTargets) {
    if (*argc == 1) std::cout << target->name << '\n';
    if (target->name == ValueOf(arguments, "--target=")) g_target = target;
  }
  if (*argc == 1) std::exit(0);
  Expect(g_target != nullptr, "--target=NAME, with a name that `fuzzer` alone lists");
  const std::string folder = ValueOf(arguments, "--seeds=");
  // What a target sets up at its first run must not count as an input that hangs.
  if (folder.empty()) return g_target->run(""), 0;
  WriteSeeds(folder);
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  g_target->run({reinterpret_cast<const char*>(data), size});
  return 0;
}

}  // namespace isoprof::fuzz
