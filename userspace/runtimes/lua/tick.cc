#include "runtimes/lua/tick.h"

#include "runtimes/recipe_writer.h"

namespace isoprof::lua {
namespace {

class Writer : public RecipeWriter {
 public:
  explicit Writer(const Layout& layout) : at_(layout) {}

  void WriteWalk() {
    const Cell self = NewCell();
    ThreadPointer(self);
    Digest(thread_key_, {self});
    Register(sp_, RegistersOf(Arch::kX86_64).sp);
    StackEnd(end_);
    Set(floor_, sp_);
    ChooseReach();
    const Label each = Here();
    FindState();
    Remember(misses_key_, 0);
    KeepHead();
    KeepFrames();
    Add(floor_, jump_, 8);
    Set(reach_, kReachOfResumer);
    IfUnequal(global_, state_ + at_.state_size, each);
    Remember(thread_key_, state_);
  }

  void WriteLateFingerprint() {
    const Label is_in_c = NewLabel(), keep = NewLabel();
    Register(function_, kAddressRegister);
    Register(spare_, kExtraRegister);
    IfEqual(spare_, kIsInC, is_in_c);
    Fingerprint(kEnd);
    Jump(keep);
    Place(is_in_c);
    Digest(key_, {function_});
    Place(keep);
    Keep({key_});
  }

 private:
  // Many threads never run Lua. So after a look in vain, only one in so many goes far.
  void ChooseReach() {
    constexpr int64_t kPeriod = 64, kNear = 2048, kFar = 16 << 10;
    const Label is_counted = NewLabel(), done = NewLabel();
    Digest(misses_key_, {thread_key_});
    Recall(spare_, misses_key_);
    IfBelow(spare_, kPeriod, is_counted);
    Set(spare_, 0);
    Place(is_counted);
    Remember(misses_key_, spare_ + 1);
    Set(reach_, kNear);
    IfUnequal(spare_, 0, done);
    Set(reach_, kFar);
    Place(done);
  }

  // No variable holds the state that runs. It is the one whose protected call is the nearest on the
  // native stack, and the frame of that call has its address. So this tries the words up to there,
  // and first the main thread that was last seen.
  void FindState() {
    constexpr int64_t kLongestLook = 32 << 10, kFrameOfCall = 320;
    constexpr int64_t kLowestHeap = 4 << 20;
    const Cell word = NewCell(), at = NewCell(), limit = NewCell(), last = NewCell();
    const Label look = NewLabel(), chosen = NewLabel(), is_near = NewLabel(), is_new = NewLabel();
    const Label is_protected = NewLabel();
    Set(head_, kChainHead);
    Set(state_, 0);
    Set(last, 0);
    Set(jump_, end_);
    Set(at, floor_);
    Add(limit, floor_, reach_);
    Recall(word, thread_key_);
    Jump(is_new);
    const Label next = Here();
    IfNotBelow(at, limit, chosen);
    Peek(word, at, 0, chosen);
    Add(at, at, 8);
    Place(is_new);
    IfAny(word, -(int64_t{1} << 47) | 7, next);
    IfBelow(word, kLowestHeap, next);
    IfEqual(word, last, next);
    IfEqual(word, state_, next);
    IfBelow(word, sp_, look);
    IfBelow(word, end_, next);

    Place(look);
    Set(last, word);
    const Fields fields = ReadFields(block_, word, {kTagOffset, at_.state_jump}, next);
    Mask(spare_, fields[kTagOffset], 0xff);
    IfUnequal(spare_, kThread, next);
    IfUnequal(fields[at_.state_jump], 0, is_protected);
    IfEqual(fields[at_.state_call], word + at_.state_first_call, next);
    Set(head_, kChainHead + kMetUnprotected * kChainFlag);
    Place(is_protected);
    IfBelow(fields[at_.state_jump], floor_, next);
    IfNotBelow(fields[at_.state_jump], jump_, next);
    Set(state_, word);
    Set(jump_, fields[at_.state_jump]);
    Set(call_, fields[at_.state_call]);
    Set(global_, fields[at_.state_global]);
    Add(limit, jump_, kFrameOfCall);
    IfBelow(limit, floor_ + kLongestLook, is_near);
    Add(limit, floor_, kLongestLook);
    Place(is_near);
    // Only a function in C can have resumed another state.
    Peek(spare_, call_, at_.call_status, next);
    if (at_.is_5_3()) {
      IfNone(spare_, InWord(at_.call_status, 2), next);
    } else {
      IfAny(spare_, InWord(at_.call_status, 2), next);
    }
    Place(chosen);
    IfEqual(state_, 0, kEnd);
  }

  void KeepHead() {
    const Label is_oldest = NewLabel();
    const Label older = Here();
    Peek(spare_, jump_, 0, is_oldest);
    IfBelow(spare_, jump_ + 1, is_oldest);
    Set(jump_, spare_);
    Jump(older);
    Place(is_oldest);
    Keep({head_, global_, jump_, state_});
  }

  void KeepFrames() {
    const Cell slot = NewCell(), closure = NewCell(), position = NewCell(), extra = NewCell();
    const Cell last = NewCell(), last_key = NewCell();
    const Label in_lua = NewLabel(), has_address = NewLabel(), failed = NewLabel();
    const Label is_known = NewLabel(), keep = NewLabel(), test = NewLabel();
    Jump(test);
    const Label each = Here();
    Peek(position, call_, at_.call_pc, kEnd);
    Peek(extra, call_, at_.call_status, kEnd);
    Mask(extra, extra, InWord(at_.call_status, at_.is_5_3() ? 8 : 4));
    Peek(slot, call_, at_.call_function, kEnd);
    Peek(closure, slot, 0, failed);
    Peek(spare_, slot, kTagOffset, failed);
    Mask(spare_, spare_, 0xff);
    IfEqual(spare_, kLuaClosure + kIsObject, in_lua);
    Set(function_, closure);
    IfEqual(spare_, kCFunction, has_address);
    IfUnequal(spare_, kCClosure + kIsObject, failed);
    Read(function_, closure, at_.closure_function, failed);
    Place(has_address);
    Set(extra, kIsInC);
    Digest(key_, {function_});
    Jump(keep);
    Place(failed);
    Set(key_, kNoFunction);
    Jump(keep);

    Place(in_lua);
    IfEqual(closure, last, is_known);
    Read(last_function_, closure, at_.closure_proto, failed);
    Set(function_, last_function_);
    const Fields fields = Fingerprint(failed);
    Set(last, closure);
    Set(last_key, key_);
    IfSeen(key_, keep);
    Describe(fields, keep);
    Place(is_known);
    Set(key_, last_key);
    Set(function_, last_function_);
    Place(keep);
    Keep({key_, function_, position, extra});
    Peek(call_, call_, at_.call_previous, kEnd);
    Place(test);
    IfUnequal(call_, state_ + at_.state_first_call, each);
    Set(spare_, kChainTail);
    Keep({spare_, kZero, kZero, kZero});
  }

  // The next chunk of the same shape gets all the same addresses, so the text of the source counts.
  Fields Fingerprint(Label failed) {
    const Cell last_source = NewCell(), source_key = NewCell();
    const Label has_size = NewLabel(), has_source = NewLabel(), is_digested = NewLabel();
    const Fields fields =
        ReadFields(block_, function_, {at_.proto_length, at_.proto_source}, failed);
    const Cell source = fields[at_.proto_source];
    IfEqual(source, last_source, has_source);
    Set(source_key, 0);
    IfEqual(source, 0, is_digested);
    Read(source_size_, source, at_.string_short_length, failed, 1);
    Peek(spare_, source, kTagOffset, failed);
    Mask(spare_, spare_, 0xff);
    IfEqual(spare_, kShortString, has_size);
    Peek(source_size_, source, at_.string_long_length, failed);
    Place(has_size);
    Set(source_key, source_size_);
    Set(size_, source_size_);
    Add(text_, source, at_.string_text);
    DigestText(source_key, text_, size_, kCopiedSource, spare_, failed);
    Place(is_digested);
    Set(last_source, source);
    Place(has_source);
    Digest(key_, {function_, fields[at_.proto_length], fields[at_.proto_code], source_key});
    Digest(key_, {key_, fields[at_.proto_line], fields[at_.proto_last_line]});
    return fields;
  }

  void Describe(const Fields& fields, Label done) {
    Excerpt(function_, at_.proto_source + 8, 256);
    Excerpt(fields[at_.proto_source], source_size_ + at_.string_text, kCopiedSource);
    Read(size_, function_, at_.proto_line_count, done, 4);
    Excerpt(fields[at_.proto_lines], size_ * (at_.is_5_3() ? 4 : 1), 8192);
    if (at_.is_5_3()) return;
    Read(size_, function_, at_.proto_anchor_count, done, 4);
    Excerpt(fields[at_.proto_anchors], size_ * 8, 1024);
  }

  static constexpr int kCopiedSource = 4096;
  static constexpr int kReachOfResumer = 2048;

  const Layout& at_;
  const Cell thread_key_ = NewCell(), sp_ = NewCell(), end_ = NewCell(), floor_ = NewCell();
  const Cell head_ = NewCell(), misses_key_ = NewCell(), reach_ = NewCell();
  const Cell state_ = NewCell(), jump_ = NewCell(), global_ = NewCell(), call_ = NewCell();
  const Cell function_ = NewCell(), last_function_ = NewCell(), key_ = NewCell();
  const Cell source_size_ = NewCell(), text_ = NewCell(), size_ = NewCell(), spare_ = NewCell();
  const Cell block_ = NewBlock();
};

}  // namespace

isoprof_recipe WriteRecipe(const Layout& layout) {
  Writer writer(layout);
  writer.WriteWalk();
  return writer.Finish();
}

isoprof_recipe WriteFingerprintRecipe(const Layout& layout) {
  Writer writer(layout);
  writer.WriteLateFingerprint();
  return writer.Finish();
}

}  // namespace isoprof::lua
