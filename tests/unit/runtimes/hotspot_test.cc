// HotSpot's methods, in memory that is laid out by hand.
#include <gtest/gtest.h>

#include "runtimes/hotspot/methods.h"
#include "tests/support/raw_bytes.h"

namespace isoprof::hotspot {
namespace {

// A method of 20 bytecodes. They and its table of lines follow a header of 32 bytes.
SurveyedCall CallInMethod(const std::string& name, const std::string& lines, uint32_t index) {
  constexpr uint64_t kMethod = 0x1000, kConstant = 0x1100, kPool = 0x1200, kClass = 0x1300;
  constexpr uint64_t kName = 0x1400, kTypes = 0x1500, kClassName = 0x1600;
  Layout layout{.version = 17};
  layout.method = {
      .flags = 12, .size = 8, .code_size = 14, .name = 16, .signature = 18, .header = 32};
  layout.pool = {.length = 8, .header = 16};
  layout.klass.source_file = 12;
  layout.symbol.text = 2;

  std::string bytes(0x2000, '\0');
  const auto put = [&](uint64_t address, const std::string& part) {
    bytes.replace(address, part.size(), part);
  };
  const auto symbol = [](const std::string& text) {
    return BytesOf(static_cast<uint16_t>(text.size())) + text;
  };
  put(kMethod, BytesOf(kConstant));
  put(kConstant, BytesOf(kPool, 16, uint16_t{1}, uint16_t{20}, uint16_t{1}, uint16_t{2}));
  put(kConstant + 32 + 20, lines);
  put(kPool, BytesOf(kClass, 3, 0, uint64_t{0}, kName, kTypes));
  put(kClass, BytesOf(kClassName));
  put(kName, symbol(name));
  put(kTypes, symbol("()V"));
  put(kClassName, symbol("a/B"));

  TargetMemory memory(std::make_shared<MemoryBytes>(bytes));
  memory.Allow(1 << 20);
  SharedFunctions functions;
  const std::optional<Method> method = Method::At(memory, layout, kMethod);
  return method ? method->CallAt(index, functions) : SurveyedCall();
}

TEST(JavaMethod, HasTheLinesThatTheVmGives) {
  // Bytecode 0 has line 5, and bytecode 4 has both 6 and 7.
  const auto line_at = [](uint32_t index) { return CallInMethod("f", "\x05\x21\x01", index).line; };
  EXPECT_EQ(line_at(3), 5);
  EXPECT_EQ(line_at(4), 6);
  EXPECT_EQ(line_at(5), 7);
  // A compiler marks a place after the method's end so.
  EXPECT_EQ(line_at(static_cast<uint32_t>(-2)), 0);
}

TEST(JavaMethod, JoinsOnlyTheHalvesOfAPair) {
  // The first letter starts with the same byte as the halves of the second.
  const SurveyedCall call = CallInMethod("\ud55c\xed\xa0\xb5\xed\xb2\xb3", "", 0);
  ASSERT_TRUE(call.function);
  EXPECT_EQ(call.function->function, "a.B.\ud55c\U0001d4b3");
}

}  // namespace
}  // namespace isoprof::hotspot
