#include <gtest/gtest.h>

#include "runtimes/dart/snapshot_names.h"

namespace isoprof::dart {
namespace {

// Every address has the one name, and the isolate's code starts at 0x100.
class OneNameSnapshot final : public Binary {
 public:
  explicit OneNameSnapshot(AddressName name) : name_(std::move(name)) {}

  Arch arch() const override { return Arch::kX86_64; }
  const std::string& build_id() const override { return build_id_; }
  std::optional<uint64_t> AddressOfOffset(uint64_t offset) const override { return offset; }
  std::optional<FrameRule> FindRule(uint64_t) override { return std::nullopt; }
  std::map<std::string, uint64_t> ExportedVariables(
      const std::vector<std::string_view>&) const override {
    return {{kIsolateCodeSymbol, 0x100}};
  }
  AddressName Name(uint64_t) override { return name_; }

 private:
  AddressName name_;
  std::string build_id_;
};

std::string NameAt(uint64_t address, const std::string& name, bool has_symbol = true) {
  OneNameSnapshot snapshot({{{name}}, has_symbol});
  return SnapshotNames(snapshot, "/srv/app.aot").Name(address).frames.at(0).function;
}

TEST(DartSnapshotNames, StubsAreNamedAsUnderTheJit) {
  EXPECT_EQ(NameAt(0x10, "stub CallToRuntime"), "[Stub] CallToRuntime");
  EXPECT_EQ(NameAt(0x10, "Stub_CallToRuntime"), "[Stub] CallToRuntime");
  EXPECT_EQ(NameAt(0x200, "stub _iso_stub_AllocateArrayStub"), "[Stub] AllocateArray");
  EXPECT_EQ(NameAt(0x200, "Stub__iso_stub_AllocateArrayStub"), "[Stub] AllocateArray");
  EXPECT_EQ(NameAt(0x200, "AllocationStub__Timer_310"), "[Stub] Allocate _Timer");
  EXPECT_EQ(NameAt(0x200, "TypeTestingStub_dart_core__String_1985"), "[Stub] Type Test");
}

TEST(DartSnapshotNames, AStubHasNoFile) {
  OneNameSnapshot snapshot({{{"stub CallToRuntime", "dart:core/double.dart"}}, true});
  EXPECT_EQ(SnapshotNames(snapshot, "/srv/app.aot").Name(0x10).frames.at(0).file, "");
}

TEST(DartSnapshotNames, AProgramsOwnFunctionsAreNoStubs) {
  for (const char* name : {"Stub_mine", "Stub.run", "AllocationStub_mine", "AllocationStub_1", "7"})
    EXPECT_EQ(NameAt(0x200, name), name);
}

TEST(DartSnapshotNames, CodeWithNoSymbolKeepsItsOwnAddress) {
  EXPECT_EQ(NameAt(0x234, "app.aot+0x100", false), "app.aot+0x234");
}

}  // namespace
}  // namespace isoprof::dart
