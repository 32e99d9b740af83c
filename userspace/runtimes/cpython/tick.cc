#include "runtimes/cpython/tick.h"

#include "runtimes/recipe_writer.h"

namespace isoprof::cpython {
namespace {

class Writer : public RecipeWriter {
 public:
  explicit Writer(const Layout& layout) : at_(layout) {}

  void WriteWalk(uint64_t runtime) {
    const Label next = NewLabel();
    Read(interpreter_, kZero, static_cast<int64_t>(runtime) + at_.runtime_interpreters, kEnd);
    const Label each = Here();
    IfEqual(interpreter_, 0, kEnd);
    FindThread(next);
    KeepHead(runtime);
    KeepFrames(next);
    Place(next);
    Peek(interpreter_, interpreter_, at_.interpreter_next, kEnd);
    Jump(each);
  }

  void WriteLateFingerprint() {
    Register(code_, kAddressRegister);
    Register(id_, kContextRegister);
    Fingerprint(kEnd);
    Keep({key_});
  }

 private:
  // The interpreter's list is the one way to a thread's state that is the same for every C library
  // and way of linking, and that holds while the GIL is released. The memo saves the search.
  void FindThread(Label none) {
    const Cell self = NewCell(), key = NewCell(), link = NewCell();
    const Label look = NewLabel();
    ThreadPointer(self);
    Digest(key, {self, interpreter_});
    Recall(thread_, key);
    Add(link, interpreter_, at_.interpreter_threads);
    Jump(look);
    const Label next = Here();
    Peek(thread_, link, 0, none);
    IfEqual(thread_, 0, none);
    Add(link, thread_, at_.thread_next);

    Place(look);
    Peek(spare_, thread_, at_.thread_interpreter, next);
    IfUnequal(spare_, interpreter_, next);
    if (at_.thread_cframe != 0) {
      // These versions let any thread run a subinterpreter on the state of the one that made it.
      Peek(cframe_, thread_, at_.thread_cframe, next);
      Register(spare_, RegistersOf(Arch::kX86_64).sp);
      IfBelow(cframe_, spare_, next);
      StackEnd(spare_);
      IfNotBelow(cframe_, spare_, next);
    } else {
      Peek(spare_, thread_, at_.thread_pthread, next);
      IfUnequal(spare_, self, next);
    }
    if (at_.thread_frame != 0) {
      Peek(frame_, thread_, at_.thread_frame, next);
    } else {
      Peek(frame_, cframe_, at_.cframe_frame, next);
    }
    IfEqual(frame_, 0, next);
    if (at_.thread_base_frame != 0) {
      Peek(spare_, thread_, at_.thread_base_frame, next);
      IfEqual(frame_, spare_, next);
    }
    Remember(key, thread_);
  }

  void KeepHead(uint64_t runtime) {
    const Cell gil = NewCell(), holder = NewCell();
    const Label keep = NewLabel();
    Peek(id_, interpreter_, at_.interpreter_id, kEnd);
    if (at_.interpreter_gil != 0) {
      Peek(gil, interpreter_, at_.interpreter_gil, kEnd);
    } else {
      Set(gil, static_cast<int64_t>(runtime) + at_.runtime_gil);
    }
    Set(kind_, kChainHead);
    Read(holder, gil, at_.gil_holder, keep);
    Mask(holder, holder, kHolderMask & ((int64_t{1} << 55) - 1));
    Add(kind_, kind_, holder * kChainFlag);
    Read(spare_, interpreter_, at_.interpreter_gc + at_.gc_collecting, keep, 4);
    IfEqual(spare_, 0, keep);
    Add(kind_, kind_, kCollects * kChainFlag);
    IfUnequal(holder, thread_, keep);
    Read(spare_, gil, at_.gil_locked, keep, 4);
    IfUnequal(spare_, 1, keep);
    Add(kind_, kind_, kHoldsGil * kChainFlag);
    Place(keep);
    Keep({kind_, id_, gil, cframe_});
  }

  void KeepFrames(Label cut) {
    // Owners from this one on are the native stack and the interpreter.
    constexpr int64_t kFirstNativeOwner = 3;
    const Cell last_code = NewCell(), position = NewCell(), extra = NewCell(), oldest = NewCell();
    const Label up = NewLabel(), is_known = NewLabel(), failed = NewLabel();
    Set(last_code, 1);
    Set(extra, 0);
    const Label each = Here();
    if (at_.frame_entry != 0) Peek(spare_, frame_, at_.frame_entry, cut);
    if (at_.version == 311) Mask(extra, spare_, InWord(at_.frame_entry, 0xff));
    if (at_.version >= 312) {
      const Label runs_code = NewLabel();
      Mask(spare_, spare_, InWord(at_.frame_entry, 0xff));
      IfBelow(spare_, InWord(at_.frame_entry, kFirstNativeOwner), runs_code);
      IfUnequal(extra, 0, up);
      Set(extra, frame_);
      Jump(up);
      Place(runs_code);
    }
    Peek(code_, frame_, at_.frame_code, cut);
    if (at_.version >= 314) Mask(code_, code_, -8);
    IfEqual(code_, last_code, is_known);
    Set(last_code, code_);
    const Fields fields = Fingerprint(failed);
    IfSeen(key_, is_known);
    Describe(fields, is_known);
    Jump(is_known);
    Place(failed);
    Set(key_, kNoFunction);

    Place(is_known);
    Peek(position, frame_, at_.frame_instruction, cut);
    if (at_.code_copies != 0) PlaceInFirstCopy(position, cut);
    Keep({key_, code_, position, extra});
    Set(extra, 0);
    Set(oldest, frame_);
    Place(up);
    Peek(frame_, frame_, at_.frame_previous, cut);
    IfUnequal(frame_, 0, each);
    Set(kind_, kChainTail);
    Keep({kind_, oldest, extra, thread_});
  }

  void PlaceInFirstCopy(Cell position, Label cut) {
    const Cell copy = NewCell();
    const Label done = NewLabel();
    Peek(spare_, frame_, at_.frame_copy, cut);
    Mask(spare_, spare_, InWord(at_.frame_copy, UINT32_MAX));
    IfEqual(spare_, 0, done);
    Read(copy, code_, at_.code_copies, done);
    Read(copy, copy, spare_ * 8 + 8, done);
    Add(position, position, copy * -1 + at_.code_instructions);
    Add(position, position, code_);
    Place(done);
  }

  // A new code object mostly gets the address of one that has died, and so do its strings. From
  // 3.12 on it has a serial number. Before that, only the strings' contents tell.
  Fields Fingerprint(Label failed) {
    const Fields fields = ReadFields(block_, code_, {at_.object_length, at_.code_lines}, failed);
    Digest(key_, {code_, id_, fields[at_.object_length], fields[at_.code_line]});
    Digest(key_, {key_, fields[at_.code_name], fields[at_.code_file],
                  fields[at_.code_version != 0 ? at_.code_version : at_.code_lines]});
    if (at_.code_version != 0) return fields;
    const Cell last_file = NewCell(), file_key = NewCell();
    const Label has_file = NewLabel();
    IfEqual(fields[at_.code_file], last_file, has_file);
    Set(file_key, 0);
    DigestString(file_key, fields[at_.code_file], failed);
    Set(last_file, fields[at_.code_file]);
    Place(has_file);
    Add(key_, key_, file_key);
    DigestString(key_, fields[at_.code_name], failed);
    return fields;
  }

  // Most are short and in ASCII. One read has all of those, and the rest of the block that holds
  // them. Of a text with wide letters, only the first part counts.
  void DigestString(Cell to, Cell string, Label failed) {
    const Label is_wide = NewLabel(), has_text = NewLabel(), done = NewLabel();
    const Fields fields =
        ReadFields(string_block_, string, {at_.object_length, at_.ascii_size + 8}, failed);
    const Cell length = fields[at_.object_length];
    Digest(to, {to, length, fields[at_.ascii_size], fields[at_.ascii_size + 8]});
    IfNone(fields[at_.string_state], 1 << (at_.string_kind_bit + 4), is_wide);
    IfBelow(length, 17, done);
    Add(text_, string, at_.ascii_size + 16);
    Add(size_, length, -16);
    Jump(has_text);
    Place(is_wide);
    Add(text_, string, at_.unicode_size);
    Set(size_, length);
    Place(has_text);
    DigestText(to, text_, size_, 256, spare_, failed);
    Place(done);
  }

  void Describe(const Fields& fields, Label done) {
    Excerpt(code_, at_.code_lines + 8, 256);
    // Two bytes a letter are enough for all but the rarest scripts.
    for (const int string : {at_.code_name, at_.code_file}) {
      Read(size_, fields[string], at_.object_length, done);
      Excerpt(fields[string], size_ * 2 + at_.unicode_size, 2048);
    }
    Read(size_, fields[at_.code_lines], at_.object_length, done);
    Excerpt(fields[at_.code_lines], size_ + at_.bytes_data, 24 << 10);
  }

  const Layout& at_;
  const Cell interpreter_ = NewCell(), id_ = NewCell(), thread_ = NewCell(), cframe_ = NewCell();
  const Cell frame_ = NewCell(), code_ = NewCell(), key_ = NewCell(), kind_ = NewCell();
  const Cell text_ = NewCell(), size_ = NewCell(), spare_ = NewCell(), block_ = NewBlock();
  const Cell string_block_ = NewBlock();
};

}  // namespace

isoprof_recipe WriteRecipe(const Layout& layout, uint64_t runtime) {
  Writer writer(layout);
  writer.WriteWalk(runtime);
  return writer.Finish();
}

isoprof_recipe WriteFingerprintRecipe(const Layout& layout) {
  Writer writer(layout);
  writer.WriteLateFingerprint();
  return writer.Finish();
}

}  // namespace isoprof::cpython
