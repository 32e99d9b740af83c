#include "runtimes/ruby/tick.h"

#include "runtimes/thread_slot.h"

namespace isoprof::ruby {
namespace {

// An environment's first word has its frame's flags.
constexpr int64_t kIsLocal = 0x2, kIsC = 0x80, kKindMask = 0x7fff0001, kDummy = 0x79990001;

class Writer : public RecipeWriter {
 public:
  explicit Writer(const Layout& layout) : at_(layout) {}

  void WriteWalk() {
    WriteThreadSlot(*this, context_, "ruby", [&](Label no) {
      Read(thread_, context_, at_.context_thread, no);
      Read(spare_, thread_, at_.thread_context, no);
      IfUnequal(spare_, context_, no);
    });
    FindStacks();
    KeepHead();
    KeepFrames();
  }

  void WriteLateFingerprint() {
    Register(iseq_, kAddressRegister);
    Fingerprint(kEnd);
    Keep({key_});
  }

 private:
  void FindStacks() {
    constexpr int64_t kSlack = 64 << 10;
    const Cell top = NewCell();
    const Label done = NewLabel();
    Peek(end_, context_, at_.context_stack, kEnd);
    Peek(size_, context_, at_.context_stack_size, kEnd);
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

  void KeepHead() {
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
    Peek(spare_, frame_, at_.frame_environment, kEnd);
    Peek(spare_, spare_, 0, kEnd);
    IfNone(spare_, kIsC, keep);
    Add(kind_, kind_, kIsInC * kChainFlag);
    Place(keep);
    Keep({kind_, id, string_, kZero});
  }

  void KeepFrames() {
    const Cell environment = NewCell(), flags = NewCell(), last_iseq = NewCell();
    const Cell position = NewCell(), method = NewCell();
    const Label up = NewLabel(), is_known = NewLabel(), failed = NewLabel(), keep = NewLabel();
    const Label each = Here();
    Peek(environment, frame_, at_.frame_environment, kEnd);
    Peek(flags, environment, 0, kEnd);
    IfAny(flags, kIsC, up);
    Mask(spare_, flags, kKindMask);
    IfEqual(spare_, kDummy, up);
    Peek(iseq_, frame_, at_.frame_iseq, kEnd);
    IfEqual(iseq_, last_iseq, is_known);
    Set(last_iseq, iseq_);
    const Fields fields = Fingerprint(failed);
    IfSeen(key_, is_known);
    Describe(fields, is_known);
    Jump(is_known);
    Place(failed);
    Set(key_, kNoFunction);

    Place(is_known);
    Peek(position, frame_, at_.frame_pc, kEnd);
    Mask(spare_, flags, kIsEntry);
    Add(position, spare_, position * kPcScale);
    if (at_.class_path != 0) {
      // A block's environment leads to that of its method.
      const Label look = Here();
      Peek(method, environment, -16, keep);
      IfAny(flags, kIsLocal, keep);
      Peek(environment, environment, -8, keep);
      Peek(flags, environment, 0, keep);
      Jump(look);
    }
    Place(keep);
    Keep({key_, iseq_, position, method});
    Place(up);
    Add(frame_, frame_, at_.frame_size);
    IfBelow(frame_, end_, each);
    Set(kind_, kChainTail);
    Keep({kind_, kZero, kZero, kZero});
  }

  // The name of a method is never freed, so its address is enough, also for the method's blocks.
  // Files and the bodies of classes are told apart by their texts.
  Fields Fingerprint(Label failed) {
    constexpr int64_t kMethod = 1, kBlock = 2;
    const Label done = NewLabel();
    Read(body_, iseq_, at_.iseq_body, failed);
    const Fields fields = ReadFields(block_, body_, {at_.body_type, at_.body_line}, failed);
    Digest(key_, {iseq_, fields[at_.body_length], fields[at_.body_code], fields[at_.body_path]});
    Digest(key_,
           {key_, fields[at_.body_line], fields[at_.body_base_label], fields[at_.body_label]});
    Mask(spare_, fields[at_.body_type], InWord(at_.body_type, 0xff));
    IfEqual(spare_, InWord(at_.body_type, kMethod), done);
    IfEqual(spare_, InWord(at_.body_type, kBlock), done);
    Set(string_, fields[at_.body_label]);
    FindText(failed);
    DigestText(key_, text_, size_, 256, spare_, failed);
    FindPath(fields, failed);
    FindText(failed);
    DigestText(key_, text_, size_, 256, spare_, failed);
    Place(done);
    return fields;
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

}  // namespace isoprof::ruby
