#include "runtimes/ruby/tick.h"

#include "runtimes/thread_slot.h"

namespace isoprof::ruby {
namespace {

// An environment's first word has its frame's flags.
constexpr int64_t kIsLocal = 0x2, kIsC = 0x80, kKindMask = 0x7fff0001, kDummy = 0x79990001;

class Writer : public RecipeWriter {
 public:
  explicit Writer(const Layout& layout) : at_(layout) {}

  void WriteWalk(uint64_t mjit_switch) {
    WriteThreadSlot(*this, context_, "ruby", [&](Label no) {
      Read(thread_, context_, at_.context_thread, no);
      Read(spare_, thread_, at_.thread_context, no);
      IfUnequal(spare_, context_, no);
      // A thread and its context point to each other at the same offset, and both have a variable.
      Peek(size_, context_, at_.context_stack_size, no);
      IfNotBelow(size_, int64_t{1} << 32, no);
      IfEqual(size_, 0, no);
    });
    FindStacks();
    KeepHead(mjit_switch);
    KeepFrames();
  }

  void WriteLateFingerprint() {
    Register(iseq_, kAddressRegister);
    Register(owner_, kExtraRegister);
    Fingerprint(kEnd);
    Keep({key_});
  }

 private:
  void FindStacks() {
    constexpr int64_t kSlack = 64 << 10;
    const Cell top = NewCell();
    const Label done = NewLabel();
    Peek(end_, context_, at_.context_stack, kEnd);
    Add(end_, end_, size_ * 8);
    Peek(frame_, context_, at_.context_frame, kEnd);
    // A native thread that serves many of Ruby's keeps the last one's context while it looks for
    // more.
    Peek(top, context_, at_.context_machine_top, kEnd);
    Peek(size_, context_, at_.context_machine_size, kEnd);
    Register(spare_, RegistersOf(Arch::kX86_64).sp);
    Add(spare_, top, spare_ * -1);
    IfNotBelow(spare_, size_ + kSlack, kEnd);
    // A fiber's stack has no known top. A thread has a megabyte for the VM's frames in the middle
    // of its own, and the few frames beyond that are copied apart.
    StackEnd(spare_);
    Add(spare_, spare_, top * -1);
    IfBelow(spare_, kSlack, done);
    SetStackTop(top);
    Excerpt(end_, 1024, 1024);
    Place(done);
  }

  void KeepHead(uint64_t mjit_switch) {
    const Cell ractor = NewCell(), id = NewCell();
    const Label has_place = NewLabel(), has_name = NewLabel(), keep = NewLabel();
    Read(ractor, thread_, at_.thread_ractor, kEnd);
    Read(id, ractor, at_.ractor_id, kEnd, 4);
    Set(string_, 0);
    IfEqual(id, 1, has_name);
    // The word after the name is an object, and the next a small number. In 4.0.0 they lie lower.
    const Fields fields =
        ReadFields(block_, ractor, {at_.ractor_name - 8, at_.ractor_name + 8}, has_name);
    Set(string_, fields[at_.ractor_name]);
    IfNotBelow(fields[at_.ractor_name + 8], 4, has_place);
    Set(string_, fields[at_.ractor_name - 8]);
    Place(has_place);
    IfBelow(string_, 4096, has_name);
    CopyString(has_name);

    Place(has_name);
    Set(kind_, kChainHead);
    if (mjit_switch != 0) {
      const Label done = NewLabel();
      Read(spare_, kZero, static_cast<int64_t>(mjit_switch), done, 1);
      IfEqual(spare_, 0, done);
      Add(kind_, kind_, kHasMjit * kChainFlag);
      Place(done);
    }
    Peek(spare_, frame_, at_.frame_environment, kEnd);
    Peek(spare_, spare_, 0, kEnd);
    IfNone(spare_, kIsC, keep);
    Add(kind_, kind_, kIsInC * kChainFlag);
    Place(keep);
    Keep({kind_, id, string_, kZero});
  }

  void KeepFrames() {
    const Cell environment = NewCell(), flags = NewCell(), last_iseq = NewCell();
    const Cell position = NewCell(), last_owner = NewCell();
    const Label up = NewLabel(), is_new = NewLabel(), is_known = NewLabel(), failed = NewLabel();
    const Label each = Here();
    Peek(environment, frame_, at_.frame_environment, kEnd);
    Peek(flags, environment, 0, kEnd);
    IfAny(flags, kIsC, up);
    Mask(spare_, flags, kKindMask);
    IfEqual(spare_, kDummy, up);
    Peek(position, frame_, at_.frame_pc, kEnd);
    Mask(spare_, flags, kIsEntry);
    Add(position, spare_, position * kPcScale);
    Peek(iseq_, frame_, at_.frame_iseq, kEnd);
    if (at_.class_path != 0) {
      FindOwner(environment, flags);
      IfUnequal(owner_, last_owner, is_new);
    }
    IfEqual(iseq_, last_iseq, is_known);
    Place(is_new);
    Set(last_iseq, iseq_);
    if (at_.class_path != 0) Set(last_owner, owner_);
    const Fields fields = Fingerprint(failed);
    IfSeen(key_, is_known);
    Describe(fields, is_known);
    Jump(is_known);
    Place(failed);
    Set(key_, kNoFunction);

    Place(is_known);
    Keep({key_, iseq_, position, owner_});
    Place(up);
    Add(frame_, frame_, at_.frame_size);
    IfBelow(frame_, end_, each);
    Set(kind_, kChainTail);
    Keep({kind_, kZero, kZero, kZero});
  }

  // One `def` may serve many classes. A block's environment leads to that of its method, which has
  // the method's entry, or the last match of a pattern and the entry behind that.
  void FindOwner(Cell environment, Cell flags) {
    constexpr int64_t kKinds = 0xf000 | kTypeMask, kMatch = 0x201a, kMethodEntry = 0x601a;
    const Label is_local = NewLabel(), none = NewLabel(), done = NewLabel();
    IfAny(flags, kIsLocal, is_local);
    const Label outer = Here();
    Peek(environment, environment, -8, none);
    Peek(flags, environment, 0, none);
    IfNone(flags, kIsLocal, outer);
    Place(is_local);
    Peek(block_, environment, -16, none);
    const Label look = Here();
    IfEqual(block_, 0, none);
    const Fields fields = ReadFields(block_, block_, {0, at_.method_owner}, none);
    Set(owner_, fields[at_.method_owner]);
    Mask(spare_, fields[0], kKinds);
    IfEqual(spare_, kMethodEntry, done);
    Set(block_, fields[8]);
    IfEqual(spare_, kMatch, look);
    Place(none);
    Set(owner_, 0);
    Place(done);
  }

  // The name of a method is never freed, so its address is enough, also for the method's blocks.
  // Other labels and all paths are told apart by their texts.
  Fields Fingerprint(Label failed) {
    constexpr int64_t kMethod = 1, kBlock = 2;
    const Cell last_path = NewCell(), path_key = NewCell();
    const Label has_path = NewLabel(), done = NewLabel();
    Read(body_, iseq_, at_.iseq_body, failed);
    const Fields fields = ReadFields(block_, body_, {at_.body_type, at_.body_line}, failed);
    IfEqual(fields[at_.body_path], last_path, has_path);
    Set(path_key, 0);
    FindPath(fields, failed);
    DigestEnd(path_key, failed);
    Set(last_path, fields[at_.body_path]);
    Place(has_path);
    Digest(key_, {iseq_, fields[at_.body_length], fields[at_.body_code], path_key});
    Digest(key_, {key_, fields[at_.body_line], owner_, fields[at_.body_label]});
    Mask(spare_, fields[at_.body_type], InWord(at_.body_type, 0xff));
    IfEqual(spare_, InWord(at_.body_type, kMethod), done);
    Digest(key_, {key_, fields[at_.body_base_label]});
    IfEqual(spare_, InWord(at_.body_type, kBlock), done);
    Set(string_, fields[at_.body_label]);
    DigestEnd(key_, failed);
    Place(done);
    return fields;
  }

  // Adds the length of the string, and about its last 32 bytes.
  void DigestEnd(Cell to, Label failed) {
    constexpr int64_t kEndBytes = 32;
    const Label is_short = NewLabel();
    FindText(failed);
    Add(to, to, size_);
    IfBelow(size_, kEndBytes, is_short);
    Add(text_, text_, size_ + -kEndBytes);
    Mask(text_, text_, -8);
    Set(size_, kEndBytes + 1);
    Place(is_short);
    DigestText(to, text_, size_, 256, spare_, failed);
  }

  // A file's path may be the first of a pair, whose second is its real path.
  void FindPath(const Fields& fields, Label failed) {
    const Label done = NewLabel();
    Set(string_, fields[at_.body_path]);
    Peek(spare_, string_, 0, failed);
    Mask(spare_, spare_, kTypeMask);
    IfUnequal(spare_, kArray, done);
    Peek(string_, string_, at_.array_embedded, failed);
    Place(done);
  }

  void FindText(Label failed) {
    constexpr int64_t kShortString = 24;
    const Label done = NewLabel();
    Peek(size_, string_, at_.string_length, failed);
    Peek(text_, string_, at_.string_pointer, failed);
    Peek(spare_, string_, 0, failed);
    IfAny(spare_, kIsNotEmbedded, done);
    Add(text_, string_, at_.string_embedded);
    if (at_.has_short_strings()) Set(size_, kShortString);
    Place(done);
  }

  void CopyString(Label failed) {
    FindText(failed);
    Excerpt(string_, at_.string_pointer + 8, 256);
    Excerpt(text_, size_, 1024);
  }

  void Describe(const Fields& fields, Label done) {
    Excerpt(iseq_, at_.iseq_body + 8, 256);
    Excerpt(body_, at_.body_method + 8, 256);
    Excerpt(fields[at_.body_code], 8, 256);
    Set(string_, fields[at_.body_label]);
    CopyString(done);
    Excerpt(fields[at_.body_path], at_.array_embedded + 8, 256);
    FindPath(fields, done);
    CopyString(done);
    Read(size_, body_, at_.body_info_count, done, 4);
    Read(text_, body_, at_.body_infos, done);
    Excerpt(text_, size_ * at_.info_size, 8192);
    // The index has fewer bytes than this.
    Read(size_, body_, at_.body_length, done, 4);
    Read(text_, body_, at_.body_info_index, done);
    Excerpt(text_, size_ + 80, 1024);
  }

  const Layout& at_;
  const Cell context_ = NewCell(), thread_ = NewCell(), frame_ = NewCell(), end_ = NewCell();
  const Cell iseq_ = NewCell(), body_ = NewCell(), key_ = NewCell(), kind_ = NewCell();
  const Cell string_ = NewCell(), text_ = NewCell(), size_ = NewCell(), spare_ = NewCell();
  const Cell owner_ = NewCell(), block_ = NewBlock();
};

}  // namespace

isoprof_recipe WriteRecipe(const Layout& layout, uint64_t mjit_switch) {
  Writer writer(layout);
  writer.WriteWalk(mjit_switch);
  return writer.Finish();
}

isoprof_recipe WriteFingerprintRecipe(const Layout& layout) {
  Writer writer(layout);
  writer.WriteLateFingerprint();
  return writer.Finish();
}

}  // namespace isoprof::ruby
