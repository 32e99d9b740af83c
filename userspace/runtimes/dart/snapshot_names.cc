#include "runtimes/dart/snapshot_names.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "runtimes/source_maps/script.h"
#include "symbols/binary_bytes.h"
#include "symbols/symbol_table.h"

namespace isoprof::dart {
namespace {

struct Loop {
  uint64_t end = 0;        // the jump back to its head
  uint64_t slow_path = 0;  // of the check at its head
};

// Where `jmp` at this offset leads, or nothing.
std::optional<int64_t> TargetOfJump(std::string_view code, int64_t at) {
  if (code[at] == '\xeb') return at + 2 + LoadAt<int8_t>(code, at + 1);
  if (code[at] == '\xe9') return at + 5 + LoadAt<int32_t>(code, at + 1);
  return std::nullopt;
}

// The innermost one around `address`. Its head is a check for an interrupt, "cmp rsp, [r14 + n]"
// and "jbe", which may follow a few moves.
std::optional<Loop> FindX86Loop(const Binary& snapshot, uint64_t address) {
  constexpr int64_t kReach = 512, kCheckBytes = 10, kMoveBytes = 32;
  const uint64_t start = address - kReach;
  const std::string code = snapshot.ContentsAt(start, 2 * kReach);
  for (int64_t at = kReach; at < std::ssize(code); ++at) {
    const std::optional<int64_t> head = TargetOfJump(code, at);
    if (!head || *head < 0 || *head > kReach) continue;
    const size_t check = code.find("\x49\x3b\x66", *head);
    if (check - *head > kMoveBytes || BytesAt(code, check + 4, 2) != "\x0f\x86") continue;
    return Loop{start + at, start + check + kCheckBytes + LoadAt<int32_t>(code, check + 6)};
  }
  return std::nullopt;
}

bool IsSamePlace(const AddressName& one, const AddressName& other) {
  return std::ranges::equal(one.frames, other.frames, [](const auto& a, const auto& b) {
    return a.function == b.function && a.line == b.line;
  });
}

// A stub is "stub _iso_stub_ArrayWriteBarrierStub" in a snapshot. Dart 2 writes "Stub_" for "stub
// ", and has stubs such as "AllocationStub_Cart_12". Empty for any other function.
std::string NameOfStub(std::string_view name, bool is_of_vm) {
  constexpr std::string_view kStub = "stub ", kOfGroup = "_iso_stub_", kEnd = "Stub";
  constexpr std::string_view kAllocation = "AllocationStub_";
  const std::string_view unnumbered = name.substr(0, name.find_last_not_of("0123456789") + 1);
  if (unnumbered != name && unnumbered.ends_with('_')) {
    if (name.starts_with("TypeTestingStub_")) return "Type Test";
    if (name.starts_with(kAllocation) && unnumbered.size() > kAllocation.size()) {
      return "Allocate " + std::string(name.substr(kAllocation.size(),
                                                   unnumbered.size() - kAllocation.size() - 1));
    }
  }
  if (!name.starts_with(kStub) && !name.starts_with(is_of_vm ? "Stub_" : "Stub__iso_stub_"))
    return {};
  name.remove_prefix(kStub.size());
  if (name.starts_with(kOfGroup) && name.ends_with(kEnd))
    name = name.substr(kOfGroup.size(), name.size() - kOfGroup.size() - kEnd.size());
  return std::string(name);
}

// A file has its URL in a snapshot.
AddressName AsUnderJit(AddressName name, bool is_of_vm) {
  for (NamedFrame& frame : name.frames) {
    for (std::string* file : {&frame.file, &frame.function_file}) {
      // Its slashes have been taken for a path's, and so have become one.
      if (file->starts_with("file:/") && !file->starts_with("file://")) file->insert(5, "//");
      *file = PathOfUrl(*file);
    }
    const std::string stub = NameOfStub(frame.function, is_of_vm);
    // A stub has no source, but the line table gives it the file of a neighbour.
    if (!stub.empty()) frame = {"[Stub] " + stub};
  }
  return name;
}

}  // namespace

SnapshotNames::SnapshotNames(Binary& snapshot, const std::string& path)
    : snapshot_(snapshot),
      module_(BaseName(path)),
      isolate_code_(snapshot.ExportedVariables({kIsolateCodeSymbol})[kIsolateCodeSymbol]) {}

// Only calls have positions, and any other instruction gets that of the next call. Where that lies
// outside the loop that runs, the loop's own is better: its check has a call, at the function's
// end.
AddressName SnapshotNames::Name(uint64_t address) const {
  AddressName name = snapshot_.Name(address);
  // One unwind entry covers all the functions, so its start would make them seem to be one.
  if (!name.has_symbol) return {{{NameWithoutSymbol(module_, address, {})}}};
  const std::optional<Loop> loop =
      snapshot_.arch() == Arch::kX86_64 ? FindX86Loop(snapshot_, address) : std::nullopt;
  if (loop && IsSamePlace(name, snapshot_.Name(loop->end))) {
    AddressName of_loop = snapshot_.Name(loop->slow_path);
    if (of_loop.frames.back().function == name.frames.back().function) name = std::move(of_loop);
  }
  return AsUnderJit(std::move(name), address < isolate_code_);
}

}  // namespace isoprof::dart
