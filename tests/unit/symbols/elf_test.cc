// Names and unwind rules of the binaries that Programs.cmake builds.
#include <dwarf.h>
#include <elf.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstring>

#include "base/text.h"
#include "symbols/binary.h"
#include "symbols/elf/elf_file.h"
#include "symbols/open/open_binary.h"

namespace isoprof {
namespace {

constexpr char kInlined[] =
    "shop::(anonymous namespace)::Inner:9 shop::Cart::Middle:15 shop::Outer:21";

std::string Bytes(const std::string& name) { return *ReadWholeFile(PROGRAMS + name); }
bool Exists(const std::string& name) { return File::Open(PROGRAMS + name).ok(); }
Result<File> OpenNothing(const std::string&) { return Error{"absent"}; }

std::unique_ptr<Binary> Open(const std::string& name, FileOpener opener = OpenNothing) {
  return std::move(
      *OpenBinary(std::move(*File::Open(PROGRAMS + name)), PROGRAMS + name, std::move(opener)));
}

uint64_t Address(const std::string& name, const std::string& symbol) {
  const std::string list = Bytes(name + ".nm");
  for (const std::string_view line : Split(list, "\n")) {
    if (line.ends_with(" " + symbol)) return std::stoull(std::string(line), nullptr, 16);
  }
  ADD_FAILURE() << name << " has no symbol " << symbol;
  return 0;
}

std::string Describe(const AddressName& name) {
  std::string text;
  for (const NamedFrame& frame : name.frames)
    text += fmt::format(" {}:{}", frame.function, frame.line);
  return text.substr(1);
}

// The first address in the PLT that has this name, or 0.
uint64_t FindStub(const std::string& program, const std::string& name) {
  const auto binary = Open(program);
  const auto file = ElfFile::Open(BinaryBytes(Bytes(program)), program);
  for (const Section& section : (*file)->sections()) {
    if (!section.name.starts_with(".plt")) continue;
    for (uint64_t address = section.header.sh_addr; section.Contains(address); ++address) {
      if (binary->Name(address).frames[0].function == name) return address;
    }
  }
  return 0;
}

const RegisterRule* RuleOf(const FrameRule& rule, uint8_t reg) {
  for (const RegisterRule& entry : rule.registers) {
    if (entry.reg == reg) return &entry;
  }
  return nullptr;
}

TEST(ElfNames, AreTheSameFromEveryCompilerAndLinker) {
  for (const std::string_view variant : Split(VARIANTS, " ")) {
    const std::string program(variant);
    SCOPED_TRACE(program);
    const auto binary = Open(program);
    const AddressName name = binary->Name(Address(program, "marker"));
    EXPECT_EQ(Describe(name), kInlined);
    EXPECT_TRUE(name.has_symbol);
    EXPECT_EQ(name.frames.back().function_line, 20U);
    for (const NamedFrame& frame : name.frames)
      EXPECT_TRUE(frame.file.ends_with("/programs/names.cc")) << frame.file;
    EXPECT_TRUE(binary->FindRule(FindStub(program, "getppid@plt")));
  }
}

TEST(ElfNames, CoverTheWholeOfAPlt) {
  const auto binary = Open("default");
  const auto file = ElfFile::Open(BinaryBytes(Bytes("default")), "default");
  const Section& plt = *(*file)->FindSection(".plt");
  EXPECT_EQ(binary->Name(plt.header.sh_addr).frames[0].function, ".plt");
  for (uint64_t address = plt.header.sh_addr; plt.Contains(address); ++address)
    EXPECT_TRUE(binary->Name(address).has_symbol) << address;
}

TEST(ElfNames, UseOnlyADebugFileThatMatches) {
  for (const std::string program : {"default", "no_id"}) {
    const uint64_t marker = Address(program, "marker");
    const std::string stripped = program + ".stripped";
    EXPECT_EQ(Describe(Open(stripped, File::Open)->Name(marker)), kInlined);

    const std::string unnamed =
        fmt::format("{}+{:#x}:0", stripped, Address(program, "_ZN4shop5OuterEi"));
    EXPECT_EQ(Describe(Open(stripped)->Name(marker)), unnamed);
    EXPECT_FALSE(Open(stripped)->Name(marker).has_symbol);
    const auto other = [&](const std::string&) {
      return File::Open(program == "default" ? PROGRAMS "no_id.debug" : PROGRAMS "default.debug");
    };
    EXPECT_EQ(Describe(Open(stripped, other)->Name(marker)), unnamed);
  }
}

TEST(ElfNames, ComeFromADebugFileByBuildId) {
  const std::string id = Open("default")->build_id();
  const auto binary = Open("default.stripped", [&](const std::string& path) {
    const bool right =
        path == "/usr/lib/debug/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug";
    return right ? File::Open(PROGRAMS "default.debug") : OpenNothing(path);
  });
  EXPECT_EQ(Describe(binary->Name(Address("default", "marker"))), kInlined);
}

TEST(ElfNames, ComeFromMiniDebugInfo) {
  if (!Exists("mini")) GTEST_SKIP() << "xz is not installed";
  EXPECT_EQ(Describe(Open("mini")->Name(Address("default", "marker"))), "shop::Outer:0");
}

TEST(ElfBinary, NeedsNoSectionHeaders) {
  std::string bytes = Bytes("library");
  auto header = LoadAt<Elf64_Ehdr>(bytes, 0);
  header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  std::memcpy(bytes.data(), &header, sizeof header);
  File file = std::move(*File::CreateTemporary());
  ASSERT_TRUE(file.Write(bytes).ok());
  auto binary = OpenBinary(std::move(file), "/library", OpenNothing);
  ASSERT_TRUE(binary.ok());
  EXPECT_EQ(Describe((*binary)->Name(Address("library", "marker"))), "shop::Outer:0");
  EXPECT_EQ(Describe((*binary)->Name(Address("library", "main"))), "main:0");
  EXPECT_TRUE((*binary)->FindRule(Address("library", "marker")));
}

TEST(ElfBinary, FindsExportsWithoutAGnuHashTable) {
  const auto binary = Open("old_library");
  ASSERT_TRUE(binary->FindExport("main"));
  EXPECT_EQ(binary->FindExport("main")->start, Address("old_library", "main"));
  EXPECT_FALSE(binary->FindExport("mai"));
}

TEST(ElfBinary, TranslatesFileOffsets) {
  for (const std::string_view variant : Split(VARIANTS, " ")) {
    const std::string program(variant);
    const auto file = ElfFile::Open(BinaryBytes(Bytes(program)), program);
    const GElf_Shdr& text = (*file)->FindSection(".text")->header;
    EXPECT_EQ(Open(program)->AddressOfOffset(text.sh_offset + 1), text.sh_addr + 1) << program;
    EXPECT_EQ(Open(program)->AddressOfOffset(1 << 30), std::nullopt);
  }
}

TEST(ElfBinary, RefusesGarbageAndKnowsForeignMachines) {
  EXPECT_EQ(OpenBinaryImage("#!/bin/sh", "script", OpenNothing).error().message,
            "cannot read names or unwind rules from script: it is not an ELF, PE or Mach-O file");
  std::string bytes = Bytes("default");
  bytes[offsetof(Elf64_Ehdr, e_machine)] = EM_PPC64;
  auto binary = OpenBinaryImage(bytes, "foreign", OpenNothing);
  EXPECT_EQ((*binary)->arch(), Arch::kUnknown);
  EXPECT_FALSE((*binary)->FindRule(Address("default", "marker")));
}

TEST(ElfBinary, SurvivesBeingCutWhileOpen) {
  const std::string bytes = Bytes("default");
  const uint64_t marker = Address("default", "marker");
  for (size_t size = 0; size < bytes.size(); size += 499) {
    File file = std::move(*File::CreateTemporary());
    ASSERT_TRUE(file.Write(bytes).ok());
    const int descriptor = static_cast<int>(file.handle());
    auto binary = OpenBinary(std::move(file), "/cut", OpenNothing);
    ASSERT_EQ(ftruncate(descriptor, static_cast<off_t>(size)), 0);
    const bool has_rule = (*binary)->FindRule(marker).has_value();
    EXPECT_FALSE(size == 0 && has_rule);
    const std::string function = (*binary)->Name(marker).frames.back().function;
    EXPECT_TRUE(function == "shop::Outer" || function.starts_with("cut+0x")) << function;
  }
}

TEST(ElfBinary, SurvivesDamage) {
  const std::string bytes = Bytes("default");
  const uint64_t marker = Address("default", "marker");
  const uint64_t stub = FindStub("default", "getppid@plt");
  for (size_t i = 0; i < bytes.size(); i += 3) {
    std::string damaged = bytes;
    damaged[i] = static_cast<char>(~damaged[i]);
    auto binary =
        OpenBinaryImage(i % 16 == 0 ? bytes.substr(0, i) : damaged, "damaged", OpenNothing);
    if (!binary.ok()) continue;
    for (const uint64_t address : {marker, stub}) {
      EXPECT_LT((*binary)->FindRule(address).value_or(FrameRule{}).cfa_register, kRegisterCount);
      EXPECT_FALSE((*binary)->Name(address).frames.empty());
    }
  }
}

TEST(ElfRules, FollowThePushesOfAPltWithoutEntries) {
  if (!Exists("gcc_lld_pie") || Open("gcc_lld_pie")->arch() != Arch::kX86_64) {
    GTEST_SKIP() << "needs gcc and lld for x86-64";
  }
  const auto binary = Open("gcc_lld_pie");
  const uint64_t stub = FindStub("gcc_lld_pie", "getppid@plt");
  const uint64_t header =
      (*ElfFile::Open(BinaryBytes(Bytes("gcc_lld_pie")), ""))->FindSection(".plt")->header.sh_addr;
  for (const auto& [address, offset] :
       {std::pair{stub, 8}, {stub + 6, 8}, {stub + 11, 16}, {header, 16}, {header + 6, 24}}) {
    EXPECT_EQ(binary->FindRule(address).value().cfa_offset, offset);
  }
}

class ElfRulesOf : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!Exists(GetParam() + "_shared")) GTEST_SKIP() << "no gcc for " << GetParam();
  }
  static std::optional<FrameRule> At(const std::string& symbol,
                                     const std::string& kind = "_eh_frame") {
    return Open(GetParam() + kind)->FindRule(Address(GetParam() + kind, symbol));
  }
};
INSTANTIATE_TEST_SUITE_P(Cpu, ElfRulesOf, testing::Values("x86_64", "aarch64", "riscv64"));

TEST_P(ElfRulesOf, PlainFramesHaveNoExpressions) {
  const Arch arch = Open(GetParam() + "_shared")->arch();
  const ArchRegisters registers = RegistersOf(arch);
  for (const std::string kind : {"_eh_frame", "_debug_frame"}) {
    SCOPED_TRACE(kind);
    const FrameRule leaf = At("leaf", kind).value();
    EXPECT_FALSE(leaf.outermost);
    EXPECT_EQ(leaf.cfa_register, registers.sp);
    EXPECT_EQ(leaf.cfa_offset, arch == Arch::kX86_64 ? 8 : 0);
    EXPECT_EQ(leaf.registers.size(), arch == Arch::kX86_64 ? 1U : 0U);

    const FrameRule caller = At("after_call", kind).value();
    EXPECT_TRUE(caller.cfa_expression.empty());
    EXPECT_EQ(caller.return_address, registers.return_address);
    EXPECT_EQ(caller.registers.size(), arch == Arch::kArm64 ? 2U : 1U);
    const RegisterRule* saved = RuleOf(caller, registers.return_address);
    ASSERT_NE(saved, nullptr);
    EXPECT_EQ(saved->kind, RegisterRule::Kind::kSavedAtOffset);
    EXPECT_EQ(saved->offset, -8);
  }
}

TEST_P(ElfRulesOf, RootsAreOutermost) {
  for (const char* symbol : {"root", "_start", "_dl_start_user"})
    EXPECT_TRUE(At(symbol).value().outermost) << symbol;
  EXPECT_FALSE(At("no_entry"));
}

TEST_P(ElfRulesOf, UnusualFramesHaveExpressions) {
  const FrameRule moved = At("in_register").value();
  ASSERT_EQ(moved.registers.size(), 1U);
  EXPECT_EQ(moved.registers[0].kind, RegisterRule::Kind::kValueOfExpression);
  EXPECT_EQ(moved.registers[0].expression.at(0).code, DW_OP_breg5);

  const FrameRule signal = At("signal").value();
  EXPECT_TRUE(signal.signal_frame);
  ASSERT_EQ(signal.cfa_expression.size(), 4U);
  EXPECT_EQ(signal.cfa_expression[1].operand, 3U);
  ASSERT_TRUE(RuleOf(signal, 3) && RuleOf(signal, 5));
  EXPECT_EQ(RuleOf(signal, 5)->offset, -32);
  EXPECT_EQ(RuleOf(signal, 3)->kind, RegisterRule::Kind::kValueOfExpression);
  EXPECT_EQ(RuleOf(signal, 3)->expression.back().code, DW_OP_lit5);
}

TEST_P(ElfRulesOf, StubsHaveNamesAndRules) {
  const std::string program = GetParam() + "_shared";
  EXPECT_FALSE(Open(program)->FindRule(FindStub(program, "leaf@plt")).value().outermost);
}

}  // namespace
}  // namespace isoprof
