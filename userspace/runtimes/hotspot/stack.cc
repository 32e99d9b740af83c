#include "runtimes/hotspot/stack.h"

#include <string_view>

namespace isoprof::hotspot {
namespace {

using Role = CodeAt::Role;

enum : unsigned { kRax = 0, kRbx = 3, kRbp = 6, kRsp = 7, kR13 = 13 };
// How far below its fp an interpreted frame has these.
enum : uint64_t { kCallersSp = 8, kSpOfCall = 16, kMethod = 24, kBytecode = 64, kFixedPart = 72 };
// An adapter copies the arguments of a call, of which there are at most 255.
constexpr uint64_t kMostArgumentBytes = 8 * 260;
constexpr uint64_t kLargestFrame = 1 << 20;

}  // namespace

// Looks for the caller of one frame whose layout is not certain.
class JavaStack::Search {
 public:
  Search(const JavaStack& stack, CodeMap& code, const Cursor& at)
      : stack_(stack),
        code_(code),
        at_(at),
        next_(reinterpret_cast<const char*>(stack.capture_.header.code), 8) {}

  const Cursor& caller() const { return caller_; }

  bool FromCompiledLeaf(const CodeAt& site) {
    const bool has_no_frame = site.part == CodeAt::Part::kEntry || IsAtReturn() ||
                              (site.part == CodeAt::Part::kPrologue && IsBeforePush());
    if (has_no_frame) return Try(Popped(0));
    const bool has_only_fp = next_[0] == '\x5d' ||  // pop rbp
                             (site.part == CodeAt::Part::kPrologue && IsAfterPush());
    if (has_only_fp && Try(Popped(1))) return true;
    Cursor whole = stack_.BySize(at_.sp, site.frame_bytes);
    // A small frame is made first, and then "mov [rsp + n], rbp" saves the register.
    if (site.part == CodeAt::Part::kPrologue && next_.starts_with("\x48\x89")) whole.fp = at_.fp;
    // The slow paths at a method's end may run after its frame has gone.
    return Try(whole) || Try(Popped(0)) || Try(Popped(1)) || Scan(whole.sp);
  }

  // The interpreter is between two frames. While it enters a method, r13 has the caller's sp, and
  // while it leaves one, rbx has.
  bool FromInterpreterInCall() {
    const uint64_t* registers = stack_.registers_;
    const Cursor record = stack_.ByRecord(at_.fp);
    if (const uint64_t sp = registers[kR13]; stack_.IsInStack(sp, at_.sp)) {
      return Try({stack_.Word(at_.sp), sp, at_.fp}) || Try({registers[kRax], sp, at_.fp}) ||
             Try({stack_.Word(at_.sp + 8), sp, at_.fp}) || Try({record.pc, sp, record.fp});
    }
    if (const uint64_t sp = registers[kRbx]; stack_.IsInStack(sp, at_.sp))
      return Try({stack_.Word(at_.sp), sp, at_.fp}) || Try({registers[kR13], sp, at_.fp});
    return at_.fp - at_.sp < kFixedPart && stack_.IsInterpreted(at_.fp) &&
           Try({record.pc, stack_.Word(at_.fp - kCallersSp), record.fp});
  }

  // Compiled code calls a stub at places of which the VM keeps no record.
  bool FromStub(const CodeAt* site, bool is_leaf) {
    is_lenient_ = true;
    const bool has_size = site && site->frame_bytes != 0 && site->part == CodeAt::Part::kBody;
    if (is_leaf && (!has_size || IsAtReturn()) && (Try(Popped(0)) || Try(Popped(1)))) return true;
    if (has_size && Try(stack_.BySize(at_.sp, site->frame_bytes))) return true;
    // An adapter has taken the return address off the stack.
    const uint64_t r13 = stack_.registers_[kR13];
    if (is_leaf && stack_.IsInStack(r13, at_.sp) && Try({stack_.registers_[kRax], r13, at_.fp}))
      return true;
    // If the stub has made no record, the one at fp is that of a caller.
    if (at_.fp - at_.sp < kMostStubBytes && !stack_.IsInterpreted(at_.fp)) {
      const Cursor record = stack_.ByRecord(at_.fp);
      if (Try(record)) return true;
      if (IsNative(record.pc) && !stack_.layout_.HoldsCode(record.pc))
        return Scan(at_.sp, at_.fp) || (caller_ = record, true);
    }
    if (is_leaf && IsNative(Popped(0).pc)) return caller_ = Popped(0), true;
    return Scan(at_.sp);
  }

  // For compiled code that has called the runtime without leaving Java, and may have pushed some
  // registers for that.
  bool FromCompiledCaller(const CodeAt& site) {
    return Scan(at_.sp + site.frame_bytes - 8) || Try(Popped(0));
  }

 private:
  // A barrier of the collector may save all the vector registers.
  static constexpr uint64_t kMostStubBytes = 4096;

  // "ret", or the check for a safepoint just before it: "cmp rsp, [r15 + n]" and "ja".
  bool IsAtReturn() const {
    return next_[0] == '\xc3' || next_.starts_with("\x49\x3b\xa7") ||
           next_.starts_with("\x49\x3b\x67") ||
           (next_.starts_with("\x0f\x87") && next_[6] == '\xc3');
  }
  // "push rbp", or the touch of the stack before it: "mov [rsp - n], eax".
  bool IsBeforePush() const { return next_[0] == '\x55' || next_.starts_with("\x89\x84\x24"); }
  // "sub rsp, n" or "mov rbp, rsp".
  bool IsAfterPush() const {
    return next_.starts_with("\x48\x83\xec") || next_.starts_with("\x48\x81\xec") ||
           next_.starts_with("\x48\x8b\xec") || next_.starts_with("\x48\x89\xe5");
  }
  bool IsNative(uint64_t pc) const {
    return TargetMemory::IsPlausible(pc) && code_.At(pc - 1).place;
  }

  // With one word, that is the saved frame pointer.
  Cursor Popped(uint64_t words) const {
    return {stack_.Word(at_.sp + 8 * words), at_.sp + 8 * words + 8,
            words == 1 ? stack_.Word(at_.sp) : at_.fp};
  }

  bool Scan(uint64_t from, uint64_t end = UINT64_MAX) {
    for (uint64_t slot = from; slot < end && slot - from < kMostStubBytes; slot += 8) {
      const Cursor record = stack_.ByRecord(slot - 8);
      if (Try(record) || Try({record.pc, record.sp, at_.fp})) return true;
    }
    return false;
  }

  bool Try(const Cursor& caller) {
    if (caller.sp < at_.sp || !Fits(caller)) return false;
    return caller_ = caller, true;
  }

  // A return address that an earlier call has left behind rarely leads to several more.
  bool Fits(Cursor at) const {
    constexpr int kEnoughFrames = 4;
    for (int depth = 0; depth < kEnoughFrames; ++depth) {
      if (!stack_.layout_.HoldsCode(at.pc)) return false;
      if (at.pc == stack_.layout_.call_stub_return)
        return at.fp - at.sp < 2 * kMostArgumentBytes && IsNative(stack_.Word(at.fp + 8));
      const CodeAt* site = stack_.SiteAt(at.pc - 1);
      if (!site) return false;
      const bool is_lenient = is_lenient_ && depth == 0;
      if (site->role == Role::kContinuation) return true;
      if (site->role == Role::kInterpreter) {
        const uint64_t sp = stack_.SpOfCall(at.fp);
        if (sp == 0 ? !is_lenient : sp - at.sp > kMostArgumentBytes) return false;
      } else if (site->role == Role::kCompiled) {
        if (!site->ends_call && !site->original_pc && !is_lenient) return false;
      } else {
        // These keep a frame pointer, and so do most stubs that make calls.
        if ((site->role == Role::kStub && !is_lenient) || at.fp - at.sp > kMostStubBytes)
          return false;
        if (site->role == Role::kUpcall) return IsNative(stack_.Word(at.fp + 8));
        at = stack_.ByRecord(at.fp);
        continue;
      }
      const std::optional<Cursor> caller = stack_.CallerOf(*site, at);
      if (!caller) return depth > 0 && at.sp + kMostStubBytes > stack_.stack_.end();
      at = *caller;
    }
    return true;
  }

  const JavaStack& stack_;
  CodeMap& code_;
  const Cursor at_;
  const std::string_view next_;  // the leaf's instruction
  bool is_lenient_ = false;
  Cursor caller_;
};

void JavaStack::NeedCode(uint64_t address) {
  if (layout_.HoldsCode(address))
    survey_.Need(address, moment_.time_ns, [&] { return Code::Question{address}; });
}

void JavaStack::NeedMethod(uint64_t fp, uint64_t bytecode) {
  const uint64_t method = Word(fp - kMethod);
  const uint64_t key = MixWords({method, bytecode});
  if (TargetMemory::IsPlausible(method))
    survey_.Need(key, moment_.time_ns, [&] { return Code::Question{key, method, bytecode}; });
}

// The frames cannot be followed yet, so it takes each word that may be a return address.
void JavaStack::NeedSites() {
  if (layout_.HoldsCode(capture_.header.pc)) {
    NeedCode(capture_.header.pc);
    NeedCode(registers_[kRax] - 1);
    NeedCode(registers_[kR13] - 1);
    if (RunsInterpretedFrame()) NeedMethod(registers_[kRbp], registers_[kR13]);
  }
  uint64_t word = 0;
  for (uint64_t slot = registers_[kRsp] & ~uint64_t{7}; stack_.Load(slot, word); slot += 8) {
    if (!layout_.HoldsCode(word)) continue;
    NeedCode(word - 1);
    if (IsInterpreted(slot - 8)) NeedMethod(slot - 8, Word(slot - 8 - kBytecode));
  }
}

// A method handle drops an argument on its way, so the caller's sp may lie within the record.
bool JavaStack::IsInterpreted(uint64_t fp) const {
  return layout_.HoldsCode(Word(fp + 8)) && Word(fp - kCallersSp) - (fp + 8) < kLargestFrame;
}

// Since Java 22 it is a count of words from fp.
uint64_t JavaStack::SpOfCall(uint64_t fp) const {
  const uint64_t word = Word(fp - kSpOfCall);
  return static_cast<int64_t>(word) < 0 ? fp + 8 * word : word;
}

// Whether the frame at the leaf's fp is whole, and no other lies below it.
bool JavaStack::RunsInterpretedFrame() const {
  const uint64_t fp = registers_[kRbp], sp = registers_[kRsp];
  if (fp - sp < kFixedPart || fp - sp > kLargestFrame || !IsInterpreted(fp)) return false;
  // The first instructions after a call have yet to clear this, and to undo what an adapter has
  // done to sp. That is "mov rsp, [rbp - 16]", or "mov rcx, [rbp - 16]" and "lea rsp, [rbp + 8 *
  // rcx]".
  const std::string_view next(reinterpret_cast<const char*>(capture_.header.code), 4);
  return SpOfCall(fp) == 0 || SpOfCall(fp) == sp || next == "\x48\x8b\x65\xf0" ||
         next == "\x48\x8b\x4d\xf0" || next == "\x48\x8d\x64\xcd";
}

std::optional<Cursor> JavaStack::CallerOf(const CodeAt& site, const Cursor& at) const {
  Cursor caller;
  if (site.role == Role::kInterpreter && at.fp >= at.sp && IsInterpreted(at.fp)) {
    caller = ByRecord(at.fp);
    caller.sp = Word(at.fp - kCallersSp);
  } else if (site.role == Role::kCompiled && site.frame_bytes != 0) {
    caller = BySize(at.sp, site.frame_bytes);
  }
  return layout_.HoldsCode(caller.pc) ? std::optional(caller) : std::nullopt;
}

PointerStep JavaStack::StepOut(CodeMap& code, bool is_leaf, Cursor& at) const {
  const CodeAt* site = SiteAt(is_leaf ? at.pc : at.pc - 1);
  const Role role = site ? site->role : Role::kStub;
  if (role == Role::kContinuation) return PointerStep::kParked;
  if (at.pc == layout_.call_stub_return || (role == Role::kUpcall && !is_leaf)) {
    if (at.fp < at.sp || !stack_.Load(at.fp + 8)) return PointerStep::kRefused;
    return at = ByRecord(at.fp), PointerStep::kCaller;
  }
  const bool is_certain = role == Role::kInterpreter ? !is_leaf || RunsInterpretedFrame()
                                                     : role == Role::kCompiled && !is_leaf &&
                                                           (site->ends_call || site->original_pc);
  if (is_certain) {
    const std::optional<Cursor> caller = CallerOf(*site, at);
    return caller ? (at = *caller, PointerStep::kCaller) : PointerStep::kRefused;
  }
  Search search(*this, code, at);
  const bool is_found = role == Role::kInterpreter ? search.FromInterpreterInCall()
                        : role != Role::kCompiled  ? search.FromStub(site, is_leaf)
                        : is_leaf                  ? search.FromCompiledLeaf(*site)
                                                   : search.FromCompiledCaller(*site);
  return is_found ? (at = search.caller(), PointerStep::kCaller) : PointerStep::kRefused;
}

LocationId JavaStack::LocationOf(const UnwoundFrame& frame, bool is_leaf, Tables& tables) {
  uint64_t key = frame.address;
  const CodeAt* site = SiteAt(key);
  // A frame that a signal has interrupted has its own pc, which was taken for a return address.
  if (!site && !is_leaf) site = SiteAt(--key);
  if (site && site->role == Role::kInterpreter && (!is_leaf || RunsInterpretedFrame())) {
    key = MixWords(
        {Word(frame.fp - kMethod), is_leaf ? registers_[kR13] : Word(frame.fp - kBytecode)});
    site = SiteAt(key);
  } else if (site && site->original_pc && !is_leaf) {
    const uint64_t original = Word(frame.sp + *site->original_pc) - 1;
    const CodeAt* call = layout_.HoldsCode(original) ? SiteAt(original) : nullptr;
    if (call && call->identity == site->identity) key = original;
  }
  return site ? survey_.LocationOf(key) : tables.NamedLocation(FrameKind::kJit, "[unknown]", false);
}

}  // namespace isoprof::hotspot
