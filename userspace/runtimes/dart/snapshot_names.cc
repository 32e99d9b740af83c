#include "runtimes/dart/snapshot_names.h"

#include <algorithm>
#include <optional>

#include "runtimes/source_maps/script.h"
#include "symbols/binary_bytes.h"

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
  const std::string code = snapshot.InstructionsAt(start, 2 * kReach);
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

// A stub is "stub _iso_stub_ArrayWriteBarrierStub" in a snapshot, and a file has its URL.
AddressName AsUnderJit(AddressName name) {
  constexpr std::string_view kStub = "stub ", kOfGroup = "_iso_stub_", kEnd = "Stub";
  for (NamedFrame& frame : name.frames) {
    for (std::string* file : {&frame.file, &frame.function_file}) {
      // Its slashes have been taken for a path's, and so have become one.
      if (file->starts_with("file:/") && !file->starts_with("file://")) file->insert(5, "//");
      *file = PathOfUrl(*file);
    }
    std::string_view stub = frame.function;
    // Dart 2 starts them with "Stub_", and so may a program start its own functions.
    const bool is_of_dart_2 =
        stub.starts_with("Stub__iso_stub_") || (stub.starts_with("Stub_") && frame.file.empty());
    if (!stub.starts_with(kStub) && !is_of_dart_2) continue;
    stub.remove_prefix(kStub.size());
    if (stub.starts_with(kOfGroup) && stub.ends_with(kEnd))
      stub = stub.substr(kOfGroup.size(), stub.size() - kOfGroup.size() - kEnd.size());
    frame.function = "[Stub] " + std::string(stub);
  }
  return name;
}

}  // namespace

// Only calls have positions, and any other instruction gets that of the next call. Where that lies
// outside the loop that runs, the loop's own is better: its check has a call, at the function's
// end.
AddressName NameInSnapshot(Binary& snapshot, uint64_t address) {
  AddressName name = snapshot.Name(address);
  const std::optional<Loop> loop =
      snapshot.arch() == Arch::kX86_64 ? FindX86Loop(snapshot, address) : std::nullopt;
  if (loop && name.has_symbol && IsSamePlace(name, snapshot.Name(loop->end))) {
    AddressName of_loop = snapshot.Name(loop->slow_path);
    if (of_loop.frames.back().function == name.frames.back().function) name = std::move(of_loop);
  }
  return AsUnderJit(std::move(name));
}

}  // namespace isoprof::dart
