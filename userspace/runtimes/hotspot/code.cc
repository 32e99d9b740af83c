#include "runtimes/hotspot/code.h"

#include "runtimes/hotspot/methods.h"
#include "runtimes/hotspot/numbers.h"

namespace isoprof::hotspot {
namespace {

// The map has a byte for each segment of a heap, which says how far to step back towards the first
// segment of its block. Returns 0 if the address is in no block that is in use.
uint64_t FindBlob(TargetMemory& memory, const Layout& layout, uint64_t address) {
  constexpr uint8_t kFree = 255;
  for (const CodeHeap& heap : layout.heaps) {
    if (address < heap.start || address >= heap.end) continue;
    uint64_t segment = (address - heap.start) >> heap.segment_bits;
    for (char byte = 0;; segment -= static_cast<uint8_t>(byte)) {
      if (!memory.Read(heap.segment_map + segment, {&byte, 1})) return 0;
      const auto back = static_cast<uint8_t>(byte);
      if (back == kFree || back > segment) return 0;
      if (back == 0) break;
    }
    const uint64_t block = heap.start + (segment << heap.segment_bits);
    const uint64_t blob = block + layout.block.header;
    const bool holds_it = address - blob < memory.Load<uint32_t>(blob + layout.blob.size);
    return holds_it && memory.Load<uint8_t>(block + layout.block.is_used) == 1 ? blob : 0;
  }
  return 0;
}

uint64_t IdentityOfMethod(TargetMemory& memory, const Layout& layout, uint64_t blob) {
  return MixWords({blob, memory.Load<uint32_t>(blob + layout.compiled.id)});
}

// It takes one read, and serves for compiled methods.
bool IsStillThere(TargetMemory& memory, const Layout& layout, const CodeAt& site) {
  return memory.Load<uint8_t>(site.start - layout.block.header + layout.block.is_used) == 1 &&
         IdentityOfMethod(memory, layout, site.start) == site.identity;
}

// One piece of the code cache.
class Blob {
 public:
  Blob(TargetMemory& memory, const Layout& layout, uint64_t address)
      : memory_(memory),
        layout_(layout),
        address_(address),
        name_(memory.Text(Word(layout.blob.name), 256)),
        has_method_(name_ == "nmethod" || name_ == "native nmethod") {}

  bool is_made() const { return !name_.empty(); }
  uint64_t identity() const {
    return has_method_ ? IdentityOfMethod(memory_, layout_, address_)
                       : MixWords({address_, HashOf(name_)});
  }

  void Describe(uint64_t pc, CodeAt& site, SharedFunctions& functions) {
    constexpr uint32_t kMostFrameWords = 1 << 17;
    site.start = address_;
    site.end = address_ + Int(layout_.blob.size);
    const uint32_t words = Int(layout_.blob.frame_words);
    site.frame_bytes = words >= 2 && words < kMostFrameWords ? 8 * words : 0;
    const uint64_t code = Pointer(layout_.blob.code);
    const uint32_t complete = layout_.has_slim_code() ? Short(layout_.blob.frame_complete)
                                                      : Int(layout_.blob.frame_complete);
    const bool is_ever_complete = complete != UINT32_MAX && complete != UINT16_MAX;
    if (is_ever_complete && pc - code < complete) site.part = CodeAt::Part::kPrologue;
    if (!has_method_) {
      site.role = RoleOfStub();
      site.calls.push_back({functions.Share(
          {pc + 1 == layout_.call_stub_return ? std::string("call_stub") : name_})});
      return;
    }
    site.role = name_ == "nmethod" ? CodeAt::Role::kCompiled : CodeAt::Role::kNativeCall;
    const uint64_t entry = layout_.has_slim_code() ? code + Short(layout_.compiled.verified_entry)
                                                   : Word(layout_.compiled.verified_entry);
    if (pc <= entry) site.part = CodeAt::Part::kEntry;
    if (site.role == CodeAt::Role::kCompiled) {
      if (pc + 1 == Pointer(layout_.compiled.deopt) ||
          pc + 1 == Pointer(layout_.compiled.handle_deopt)) {
        site.original_pc = Int(layout_.compiled.original_pc);
      } else if (site.part == CodeAt::Part::kBody) {
        AddCallsAt(pc - code, site, functions);
      }
    }
    if (site.calls.empty())
      site.calls.push_back(CallOf(Word(layout_.compiled.method), std::nullopt, functions));
  }

 private:
  uint64_t Word(uint64_t field) const { return memory_.Load(address_ + field); }
  uint32_t Int(uint64_t field) const { return memory_.Load<uint32_t>(address_ + field); }
  uint16_t Short(uint64_t field) const { return memory_.Load<uint16_t>(address_ + field); }
  uint64_t Pointer(uint64_t field) const {
    return layout_.has_slim_code() ? address_ + Int(field) : Word(field);
  }

  CodeAt::Role RoleOfStub() const {
    if (name_ == "Interpreter") return CodeAt::Role::kInterpreter;
    if (name_.starts_with("upcall_stub")) return CodeAt::Role::kUpcall;
    const bool moves_frames =
        name_.starts_with("StubRoutines") && name_.find("continuation") != std::string::npos;
    return moves_frames ? CodeAt::Role::kContinuation : CodeAt::Role::kStub;
  }

  uint64_t Metadata() const {
    if (layout_.version >= 25)
      return Word(layout_.blob.mutable_data) + Int(layout_.blob.relocation_size);
    if (layout_.has_slim_code())
      return address_ + Int(layout_.blob.data) + Short(layout_.compiled.metadata);
    return address_ + Int(layout_.compiled.metadata);
  }

  SurveyedCall CallOf(uint64_t address, std::optional<uint32_t> index, SharedFunctions& functions) {
    const std::optional<Method> method = Method::At(memory_, layout_, address);
    return method ? method->CallAt(index, functions) : SurveyedCall();
  }

  // A position describes the instructions that end at its offset. They are in order of that.
  void AddCallsAt(uint64_t offset, CodeAt& site, SharedFunctions& functions) {
    const uint64_t tables = layout_.has_slim_code() ? Word(layout_.compiled.tables) : address_;
    const uint32_t start = Int(layout_.compiled.positions);
    const uint32_t end = Int(layout_.compiled.positions_end);
    if (end <= start || layout_.position.size == 0) return;
    const auto field = [&](uint64_t number, uint64_t at) -> int64_t {
      return memory_.Load<int32_t>(tables + start + number * layout_.position.size + at);
    };
    const uint64_t count = (end - start) / layout_.position.size;
    uint64_t first = 0;
    for (uint64_t last = count; first < last;) {
      const uint64_t middle = (first + last) / 2;
      if (field(middle, layout_.position.offset) <= static_cast<int64_t>(offset)) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    if (first == count) return;
    const auto scope = static_cast<uint32_t>(field(first, layout_.position.scope));
    site.ends_call =
        scope != 0 && field(first, layout_.position.offset) == static_cast<int64_t>(offset) + 1;
    AddScopes(layout_.has_slim_code() ? tables + Int(layout_.compiled.scopes)
                                      : Word(layout_.compiled.scopes),
              scope, site, functions);
  }

  // A scope starts with its caller's scope, and with its method and bytecode, both counted from 1.
  void AddScopes(uint64_t scopes, uint32_t scope, CodeAt& site, SharedFunctions& functions) {
    constexpr size_t kDeepestInlining = 256;
    const uint64_t metadata = Metadata();
    uint64_t method = 0;
    while (scope != 0 && site.calls.size() < kDeepestInlining) {
      Numbers numbers(layout_, memory_.Bytes(scopes + scope, 15));
      scope = numbers.Unsigned();
      method = memory_.Load(metadata + 8 * (uint64_t{numbers.Unsigned()} - 1));
      const uint32_t bytecode = numbers.Unsigned();
      site.calls.push_back(
          CallOf(method, bytecode == 0 ? std::nullopt : std::optional(bytecode - 1), functions));
    }
    // The chain must end at the method that was compiled, or it has been misread.
    if (scope != 0 || method != Word(layout_.compiled.method)) site.calls.clear();
  }

  TargetMemory& memory_;
  const Layout& layout_;
  const uint64_t address_;
  const std::string name_;
  const bool has_method_;
};

}  // namespace

std::shared_ptr<const CodeAt> Code::Answer(TargetMemory& memory, const Question& question,
                                           const std::shared_ptr<const Site>& known) {
  constexpr uint64_t kMethodBytes = 88;  // at least
  CodeAt site;
  if (question.method != 0) {
    const std::optional<Method> method = Method::At(memory, *layout_, question.method);
    if (!method) return nullptr;
    site.identity = method->identity();
    if (known && known->identity == site.identity) return known;
    site.start = question.method;
    site.end = site.start + kMethodBytes;
    site.calls.push_back(method->CallAt(method->IndexOf(question.bytecode), functions_));
  } else {
    if (known && IsStillThere(memory, *layout_, *known)) return known;
    const uint64_t address = FindBlob(memory, *layout_, question.key);
    if (address == 0) return nullptr;
    Blob blob(memory, *layout_, address);
    if (!blob.is_made()) return nullptr;
    site.identity = blob.identity();
    if (known && known->identity == site.identity) return known;
    blob.Describe(question.key, site, functions_);
  }
  return std::make_shared<const CodeAt>(std::move(site));
}

}  // namespace isoprof::hotspot
