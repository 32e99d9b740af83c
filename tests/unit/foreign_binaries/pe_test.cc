// Unwind rules and names of PE files, from the GNU linker and from lld-link with a PDB.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "programs.h"
#include "symbols/binary_bytes.h"
#include "symbols/open/open_binary.h"

namespace isoprof {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

// Such as "rsp+16 rbx@-16 rip@-8": the CFA, and where each register lies from there.
std::string Describe(const std::optional<FrameRule>& rule) {
  constexpr const char* kNames[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
                                    "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rip"};
  if (!rule) return "none";
  if (rule->outermost) return "root";
  std::string text = fmt::format("{}{:+}", kNames[rule->cfa_register], rule->cfa_offset);
  for (const RegisterRule& saved : rule->registers)
    text += fmt::format(" {}@{}", kNames[saved.reg], saved.offset);
  return text + (rule->signal_frame ? " interrupted" : "");
}

uint64_t Label(const std::string& label) { return Address("frames.dll", label); }
std::string RuleAt(const std::string& label, int offset = 0) {
  return Describe(Open("frames.dll")->FindRule(Label(label) + offset));
}

FileOpener Holding(const std::string& bytes) {
  return [bytes](const std::string&) {
    Result<File> file = File::CreateTemporary();
    EXPECT_TRUE(file->Write(bytes).ok());
    return file;
  };
}

constexpr char kLeaf[] = "rsp+8 rip@-8";
constexpr char kOnePushed[] = "rsp+16 r12@-16 rip@-8";
constexpr char kTwoPushed[] = "rsp+24 rbx@-24 r12@-16 rip@-8";
constexpr char kWholeFrame[] = "rsp+64 rbx@-24 r12@-16 rip@-8";

TEST(PeRules, FollowThePrologue) {
  EXPECT_EQ(RuleAt("pushes"), kLeaf);
  EXPECT_EQ(RuleAt("pushed_one"), kOnePushed);
  EXPECT_EQ(RuleAt("pushed_two"), kTwoPushed);
  EXPECT_EQ(RuleAt("body"), kWholeFrame);
  EXPECT_EQ(RuleAt("huge_body"), "rsp+2097168 rdi@-1048592 rip@-8");
}

TEST(PeRules, FollowEpilogues) {
  EXPECT_EQ(RuleAt("freeing"), kWholeFrame);
  EXPECT_EQ(RuleAt("pop_two"), kTwoPushed);
  EXPECT_EQ(RuleAt("pop_one"), kOnePushed);
  EXPECT_EQ(RuleAt("pop_before_tail_call"), kOnePushed);
  EXPECT_EQ(RuleAt("framed_pop"), "rsp+16 rbp@-16 rip@-8");
  for (const char* label :
       {"return", "tail_call", "indirect_tail_call", "huge_tail_call", "early_tail_call"}) {
    EXPECT_EQ(RuleAt(label), kLeaf) << label;
  }
}

TEST(PeRules, TakeNoOtherJumpForAnEpilogue) {
  EXPECT_EQ(RuleAt("after_call", -1), kWholeFrame);
  for (const char* label : {"inner_jump", "cold_jump", "switch"})
    EXPECT_EQ(RuleAt(label), kWholeFrame) << label;
}

TEST(PeRules, CountFromTheFrameRegisterOnceItIsSet) {
  EXPECT_EQ(RuleAt("before_frame"), "rsp+4112 rbp@-16 rip@-8");
  EXPECT_EQ(RuleAt("framed_body"), "rbp+4080 rsi@-4048 rbp@-16 rip@-8");
  EXPECT_EQ(RuleAt("early_body"), "rbp+16 rbp@-16 rip@-8");
}

TEST(PeRules, FollowChains) {
  EXPECT_EQ(RuleAt("piece"), "rsp+48 rbx@-16 rip@-8");
  EXPECT_EQ(RuleAt("piece_body"), "rsp+48 rsi@0 rbx@-16 rip@-8");
  EXPECT_EQ(RuleAt("shared"), "rsp+48 rbx@-16 rip@-8");
  EXPECT_EQ(RuleAt("looped"), "none");
}

TEST(PeRules, KnowMachineFramesLeavesAndTheRoot) {
  EXPECT_EQ(RuleAt("trap_body"), "rsp+24 rbp@-24 rip@-8 rsp@16 interrupted");
  EXPECT_EQ(RuleAt("no_entry"), kLeaf);
  EXPECT_EQ(RuleAt("parent_info"), "none");
  EXPECT_EQ(RuleAt("root_body"), "rsp+48 rip@-8");
  auto ntdll = OpenBinaryImage(Bytes("stripped.dll"), "C:\\Windows\\NTDLL.DLL", OpenNothing);
  EXPECT_EQ(Describe((*ntdll)->FindRule(Label("root_body"))), "root");
  EXPECT_EQ(Describe((*ntdll)->FindRule(Label("body"))), kWholeFrame);
}

TEST(PeNames, ComeFromCoffSymbols) {
  const auto binary = Open("mingw.exe");
  EXPECT_EQ(binary->arch(), Arch::kX86_64);
  const uint64_t outer = Address("mingw.exe", "_ZN4shop5OuterEi");
  EXPECT_EQ(binary->AddressOfOffset(outer), outer);
  EXPECT_EQ(binary->AddressOfOffset(Address("mingw.exe", "sink")), std::nullopt);
  EXPECT_EQ(FunctionAt(*binary, outer + 1), "shop::Outer");
  EXPECT_EQ(FunctionAt(*binary, Address("mingw.exe", "_ZN4shopL6HiddenEi") + 1), "shop::Hidden");
  EXPECT_EQ(FunctionAt(*binary, Address("mingw.exe", "leaf") + 1), "leaf");
}

TEST(PeNames, ComeFromExportsOnlyInsideTheExportedFunction) {
  const auto binary = Open("stripped.dll");
  EXPECT_EQ(FunctionAt(*binary, Label("root_body")), "RtlUserThreadStart");
  EXPECT_EQ(FunctionAt(*binary, Label("piece_body")), "parent");
  EXPECT_FALSE(binary->Name(Label("no_entry")).has_symbol);
  EXPECT_EQ(FunctionAt(*binary, Label("framed_body")),
            fmt::format("stripped.dll+{:#x}", Label("framed")));
}

TEST(PeNames, ComeFromThePdbWithLines) {
  const auto binary = Open("msvc.exe");
  const NamedFrame frame = binary->Name(Address("msvc.exe", "marker")).frames.at(0);
  EXPECT_EQ(frame.function, "shop::Outer");
  EXPECT_THAT(frame.file, EndsWith("names.cc"));
  EXPECT_EQ(frame.line, 15U);
  EXPECT_EQ(frame.function_line, 12U);
  EXPECT_EQ(FunctionAt(*binary, Address("msvc.exe", "?Hidden@shop@@YAHH@Z")), "shop::Hidden");
}

TEST(PeNames, ComeFromAPdbThatHasOnlyPublics) {
  const auto binary = Open("publics.exe");
  EXPECT_EQ(FunctionAt(*binary, Address("msvc.exe", "?Outer@shop@@YAHH@Z") + 1), "shop::Outer");
  EXPECT_FALSE(binary->Name(Address("msvc.exe", "?Hidden@shop@@YAHH@Z")).has_symbol);
}

TEST(PeNames, IgnoreThePdbOfAnotherLink) {
  const uint64_t marker = Address("msvc.exe", "marker");
  EXPECT_TRUE(Open("msvc.exe", Holding(Bytes("msvc.pdb")))->Name(marker).has_symbol);
  EXPECT_FALSE(Open("msvc.exe", Holding(Bytes("publics.pdb")))->Name(marker).has_symbol);
  std::string older = Bytes("msvc.exe");
  ++older[older.find("RSDS") + 20];
  EXPECT_FALSE((*OpenBinaryImage(older, "older", File::Open))->Name(marker).has_symbol);
}

TEST(PeNames, LookForThePdbBesideTheBinaryAndOnThisMachine) {
  const auto places = [](const std::string& name) {
    std::vector<std::string> asked;
    const auto binary = OpenBinaryImage(Bytes(name), "C:\\app\\" + name, [&](const auto& path) {
      asked.push_back(path);
      return OpenNothing(path);
    });
    (*binary)->Name(Address("msvc.exe", "marker"));
    return asked;
  };
  EXPECT_THAT(places("msvc.exe"), ElementsAre("C:\\app\\msvc.pdb", EndsWith("programs/msvc.pdb")));
  EXPECT_THAT(places("remote.exe"), ElementsAre("C:\\app\\remote.pdb"));
}

TEST(PeBinary, HasTheBuildIdOfASymbolServer) {
  const std::string listing = Bytes("msvc.exe.debug");
  const auto bytes = Split(std::string_view(listing).substr(listing.find("PDBGUID: (") + 10), " )");
  std::string id;
  for (const int i : {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15}) id += bytes.at(i);
  EXPECT_EQ(Open("msvc.exe")->build_id(), AsciiLower(id) + "1");
  EXPECT_EQ(Open("mingw.exe")->build_id(), "");
}

TEST(PeBinary, RefusesGarbageAndKnowsForeignMachines) {
  EXPECT_THAT(OpenBinaryImage("MZ", "dos.exe", OpenNothing).error().message,
              HasSubstr("dos.exe: its PE header is damaged"));
  std::string bytes = Bytes("frames.dll");
  bytes[LoadAt<uint32_t>(bytes, 0x3c) + 5] = '\xaa';
  const auto arm64 = OpenBinaryImage(bytes, "arm64.dll", OpenNothing);
  EXPECT_EQ((*arm64)->arch(), Arch::kUnknown);
  EXPECT_EQ(Describe((*arm64)->FindRule(Label("body"))), "none");
}

TEST(PeBinary, GivesNoWrongRuleWhenCutShort) {
  const std::string bytes = Bytes("stripped.dll");
  const uint64_t body = Label("body");
  for (size_t size = 0; size < bytes.size(); ++size) {
    const auto binary = OpenBinaryImage(bytes.substr(0, size), "cut", OpenNothing);
    if (!binary.ok()) continue;
    ASSERT_THAT(Describe((*binary)->FindRule(body)), testing::AnyOf("none", kWholeFrame)) << size;
  }
}

TEST(PeBinary, SurvivesDamage) {
  const uint64_t places[] = {Label("pop_two"), Label("framed_body"), Label("piece_body")};
  ForEachDamaged(Bytes("frames.dll"), [&](const std::string& bytes) {
    const auto binary = OpenBinaryImage(bytes, "ntdll.dll", OpenNothing);
    if (!binary.ok()) return;
    for (const uint64_t address : places) {
      ASSERT_NE(Describe((*binary)->FindRule(address)), "");
      ASSERT_NE(FunctionAt(**binary, address), "");
    }
  });
}

TEST(PeBinary, SurvivesDamageToThePdb) {
  const uint64_t marker = Address("msvc.exe", "marker");
  std::string pdb = Bytes("msvc.pdb");
  // The maps of free blocks are never read.
  std::fill_n(pdb.begin() + 4096, 2 * 4096, '\0');
  ASSERT_EQ(FunctionAt(*Open("msvc.exe", Holding(pdb)), marker), "shop::Outer");
  ForEachDamaged(pdb, [&](const std::string& bytes) {
    ASSERT_NE(FunctionAt(*Open("msvc.exe", Holding(bytes)), marker), "");
  });
}

}  // namespace
}  // namespace isoprof
