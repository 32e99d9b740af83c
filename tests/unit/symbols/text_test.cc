// The parts of symbols/ that know no file format.
#include <gtest/gtest.h>

#include "symbols/demangle.h"
#include "symbols/range_index.h"
#include "symbols/symbol_table.h"

namespace isoprof {
namespace {

TEST(ReadableName, KeepsOnlyTheQualifiedName) {
  EXPECT_EQ(ReadableName("_ZNK4shop4Cart5TotalEi"), "shop::Cart::Total");
  EXPECT_EQ(ReadableName("_Z3maxIiET_S0_S0_"), "max<int>");
  EXPECT_EQ(ReadableName("_ZN12_GLOBAL__N_13RunEv"), "(anonymous namespace)::Run");
  EXPECT_EQ(ReadableName("_Z4NameB5cxx11v"), "Name");
  EXPECT_EQ(ReadableName("_ZZ4mainENKUliE_clEi"), "main::{lambda(int)#1}::operator()");
  EXPECT_EQ(ReadableName("_ZZ3RuniENKUlvE_clEv"), "Run::{lambda()#1}::operator()");
  EXPECT_EQ(ReadableName("_ZN1AltERKS_"), "A::operator<");
  EXPECT_EQ(ReadableName("_ZlsIiEvR1AT_"), "operator<< <int>");
  EXPECT_EQ(ReadableName("_ZNK1AcvbEv"), "A::operator bool");
  EXPECT_EQ(ReadableName("_Znwm"), "operator new");
  EXPECT_EQ(ReadableName("_ZN1AIFviEE3RunEv"), "A<void (int)>::Run");
  EXPECT_EQ(ReadableName("_Znonsense"), "_Znonsense");
}

TEST(SignatureOf, HasTheParametersOfCxxFunctionsOnly) {
  EXPECT_EQ(SignatureOf("_ZNK4shop4Cart5TotalEi"), "shop::Cart::Total(int) const");
  EXPECT_EQ(SignatureOf("_Z3Runi.constprop.0.cold"), "Run(int)");
  EXPECT_EQ(SignatureOf("parse"), "");
  EXPECT_EQ(SignatureOf("_ZN29_$LT$a..B$u20$as$u20$c..D$GT$3run17h0123456789abcdefE"), "");
}

TEST(ReadableName, PutsClonesUnderTheirFunction) {
  EXPECT_EQ(ReadableName("parse.cold"), "parse");
  EXPECT_EQ(ReadableName("parse.part.0.isra.0"), "parse");
  EXPECT_EQ(ReadableName("_Z3Runi.constprop.0.cold"), "Run");
  EXPECT_EQ(ReadableName("main.part.Read"), "main.part.Read");
}

TEST(ReadableName, ReadsPlainMicrosoftNames) {
  EXPECT_EQ(ReadableName("?Add@Cart@shop@@QEAAXH@Z"), "shop::Cart::Add");
  EXPECT_EQ(ReadableName("??0Cart@shop@@QEAA@XZ"), "shop::Cart::Cart");
  EXPECT_EQ(ReadableName("??1Cart@@QEAA@XZ"), "Cart::~Cart");
  for (const char* other : {"??$max@H@@YAHHH@Z", "?Run@0@@YAXXZ", "??2@YAPEAX_K@Z", "?@@", "?"})
    EXPECT_EQ(ReadableName(other), other);
}

TEST(ReadableName, ReadsLegacyRust) {
  EXPECT_EQ(ReadableName("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123"), "core::fmt::write");
  EXPECT_EQ(ReadableName("_ZN29_$LT$a..B$u20$as$u20$c..D$GT$3run17h0123456789abcdefE"),
            "<a::B as c::D>::run");
}

TEST(ReadableName, ReadsRustV0) {
  EXPECT_EQ(ReadableName("_RNvNtCs1234_4shop4cart5total"), "shop::cart::total");
  EXPECT_EQ(ReadableName("_RNCNvC4shop4mains_0B3_"), "shop::main::{closure#1}");
  EXPECT_EQ(ReadableName("_RNvMC4shopNtB2_4Cart3add"), "<shop::Cart>::add");
  EXPECT_EQ(ReadableName("_RNvXC4shopNtB2_4CartNtB2_3Sum3sum"), "<shop::Cart as shop::Sum>::sum");
  EXPECT_EQ(ReadableName("_RINvC4shop3maxRShTlbEAjj10_E"),
            "shop::max::<&[u8], (i32, bool), [usize; 16]>");
  EXPECT_EQ(ReadableName("_RNvB_1a"), "_RNvB_1a");  // refers to itself
  EXPECT_EQ(ReadableName("_RNvC4shop9cut"), "_RNvC4shop9cut");
  EXPECT_EQ(ReadableName("_RC0"), "_RC0");  // names nothing
}

TEST(SymbolTable, PrefersPublicNamesAndStretchesNone) {
  const SymbolTable table({{16, 32, "__read"},
                           {16, 32, "read", Symbol::Binding::kWeak},
                           {16, 32, "r", Symbol::Binding::kLocal},
                           {20, 99, "label", Symbol::Binding::kLocal, false}});
  EXPECT_EQ(table.Find(15), nullptr);
  EXPECT_EQ(table.Find(31)->name, "read");
  EXPECT_EQ(table.Find(32), nullptr);
}

TEST(RangeIndex, FindsTheInnermost) {
  RangeIndex index;
  index.Add(20, 30, 2);
  index.Add(10, 50, 0);
  index.Add(20, 30, 1);
  index.Seal();
  EXPECT_EQ(index.Find(9), std::nullopt);
  EXPECT_EQ(index.Find(20), 2U);
  EXPECT_EQ(index.Find(30), 0U);
  EXPECT_EQ(index.Find(50), std::nullopt);
}

}  // namespace
}  // namespace isoprof
