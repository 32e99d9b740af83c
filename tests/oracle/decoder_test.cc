// Holds the lengths of x86-64 instructions against objdump's, for all of the C library.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <memory>
#include <string>

#include "base/text.h"
#include "symbols/x86/instruction.h"

namespace isoprof {
namespace {

TEST(X86Decoder, AgreesWithObjdumpOnTheCLibrary) {
  Dl_info library{};
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "qsort"), &library), 0);
  const std::string command = std::string("objdump -d --insn-width=15 ") + library.dli_fname;
  const std::unique_ptr<FILE, int (*)(FILE*)> listing(popen(command.c_str(), "r"), pclose);
  size_t count = 0;
  size_t refused = 0;
  for (char line[512]; std::fgets(line, sizeof line, listing.get());) {
    const auto columns = Split(line, "\t");
    if (columns.size() != 3) continue;
    std::string bytes;
    for (const std::string_view byte : Split(Trim(columns[1]), " "))
      bytes += static_cast<char>(std::stoi(std::string(byte), nullptr, 16));
    // objdump shows a wait as part of the instruction after it.
    if (bytes[0] == '\x9b' && bytes.size() > 1) bytes.erase(0, 1);
    const std::optional<X86Instruction> decoded = DecodeX86(bytes + "padding");
    ++count;
    refused += !decoded;
    ASSERT_EQ(decoded ? decoded->length : bytes.size(), bytes.size()) << line;
  }
  EXPECT_GT(count, 100'000);
  EXPECT_LT(refused, count / 10'000);
}

}  // namespace
}  // namespace isoprof
