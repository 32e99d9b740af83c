#include "runtimes/region/frame_recipe.h"

#include <algorithm>
#include <cstddef>

#include "bpf/region.h"
#include "runtimes/recipe_writer.h"
#include "runtimes/scripts/describer.h"

namespace isoprof::described {
namespace {

class Writer : public RecipeWriter {
 public:
  explicit Writer(const isoprof_frame_layout& layout) : at_(layout) {}

  void WriteWalk() {
    Slot(fiber_);
    IfEqual(fiber_, 0, kEnd);
    Read(fiber_, fiber_, offsetof(isoprof_slot, frame_root), kEnd);
    IfEqual(fiber_, 0, kEnd);
    const Label lost = NewLabel();
    Load(fiber_, fiber_, at_.fiber, lost);
    const Label each = Here();
    IfEqual(fiber_, 0, kEnd);
    Set(flags_, kChainHead);
    Keep({flags_, kZero, fiber_, kZero});
    KeepFrames();
    Set(flags_, kChainTail);
    Keep({flags_, kZero, kZero, kZero});
    Load(fiber_, fiber_, at_.resumer, lost);
    Jump(at_.resumer.count != 0 ? each : kEnd);
    // A chain without a tail says that frames are missing.
    Place(lost);
    Set(flags_, kChainHead);
    Keep({flags_, kZero, kZero, kZero});
  }

  void WriteLateFingerprint() {
    Register(function_, kAddressRegister);
    Fingerprint(kEnd);
    Keep({key_});
  }

 private:
  struct Text {
    Cell start, end, key;
  };

  // It leaves `to` as it is if the VM has no such field. With `copies`, the findings get what it
  // reads, apart from the function's own object.
  void Load(Cell to, Cell from, const isoprof_field& field, Label failed, bool copies = false) {
    const Label done = NewLabel();
    for (int step = 0; step < field.count; ++step, from = to) {
      const int32_t offset = field.offsets[step];
      const bool is_last = step + 1 == field.count;
      const auto bytes = static_cast<uint8_t>(is_last ? field.bytes : 8);
      if (copies && bytes != 0 && (step != 0 || !IsInObject(offset))) {
        Add(spare_, from, offset);
        Excerpt(spare_, bytes, bytes);
      }
      if (bytes == 0) {
        Add(to, from, offset);
      } else if (bytes == 8 && offset % 8 == 0) {
        Peek(to, from, offset, failed);
      } else {
        Read(to, from, offset, failed, bytes);
      }
      if (!is_last) IfEqual(to, 0, done);
    }
    if (field.count != 0 && field.mask != 0) Mask(to, to, static_cast<int64_t>(field.mask));
    Place(done);
  }

  void KeepFrames() {
    const Cell frame = NewCell(), left = NewCell(), position = NewCell(), last = NewCell();
    const Label done = NewLabel(), up = NewLabel(), keep = NewLabel(), failed = NewLabel();
    const Label is_script = NewLabel(), is_flagged = NewLabel();
    const int size = at_.frame_size;
    Load(frame, fiber_, at_.frame_count.count != 0 ? at_.oldest_frame : at_.newest_frame, kEnd);
    Load(left, fiber_, at_.frame_count.count != 0 ? at_.frame_count : at_.oldest_frame, kEnd);
    IfEqual(frame, 0, done);
    if (at_.frame_count.count != 0) Add(frame, frame, left * size + -size);
    Set(flags_, 0);
    Set(last, 0);

    const Label each = Here();
    if (at_.caller.count != 0) {
      IfEqual(frame, 0, done);
    } else if (at_.frame_count.count != 0) {
      IfEqual(left, 0, done);
      Add(left, left, -1);
    } else {
      size > 0 ? IfBelow(frame, left, done) : IfBelow(left, frame, done);
    }
    if (at_.is_native.count != 0) {
      Load(spare_, frame, at_.is_native, kEnd);
      IfEqual(spare_, 0, is_script);
      Set(flags_, kCallsNative);
      Jump(up);
      Place(is_script);
    }
    if (at_.is_entry.count != 0) {
      Load(spare_, frame, at_.is_entry, kEnd);
      IfEqual(spare_, 0, is_flagged);
      Add(flags_, flags_, kIsEntry);
      Place(is_flagged);
    }
    Add(flags_, flags_, frame * kFrameFlags);
    Load(position, frame, at_.line.count != 0 ? at_.line : at_.pc, failed);
    at_.function.count != 0 ? Load(function_, frame, at_.function, failed) : Set(function_, frame);
    IfEqual(function_, 0, failed);
    IfEqual(function_, last, keep);
    Set(last, function_);
    Fingerprint(failed);
    IfSeen(key_, keep);
    Describe(keep);
    Jump(keep);
    Place(failed);
    Set(key_, kNoFunction);
    Set(last, 0);
    Place(keep);
    Keep({key_, function_, position, flags_});
    Set(flags_, 0);
    Place(up);
    at_.caller.count != 0 ? Load(frame, frame, at_.caller, kEnd) : Add(frame, frame, -size);
    Jump(each);
    Place(done);
  }

  // The next function may get all the same addresses, so the texts count too.
  void Fingerprint(Label failed) {
    DigestTextOf(name_, at_.name, at_.name_length, failed);
    DigestTextOf(file_, at_.file, at_.file_length, failed);
    Digest(key_, {function_, name_.key, file_.key});
    Load(first_line_, function_, at_.first_line, failed);
    Load(code_, function_, at_.code, failed);
    Load(code_length_, function_, at_.instruction_count, failed);
    Digest(key_, {key_, first_line_, code_, code_length_});
  }

  // It takes whole aligned words, and does nothing if the text is that of the last function.
  void DigestTextOf(const Text& text, const isoprof_field& start, const isoprof_field& length,
                    Label failed) {
    constexpr int64_t kLowBits = 0x0101010101010101, kHighBits = ~0x7f7f7f7f7f7f7f7f;
    if (start.count == 0) return;
    const Label done = NewLabel(), is_short = NewLabel();
    Load(word_, function_, start, failed);
    Load(limit_, function_, length, failed);
    if (length.count == 0) IfEqual(word_, text.start, done);
    Set(text.start, word_);
    Set(text.key, 0);
    Mask(text.end, word_, -8);
    IfEqual(word_, 0, done);
    if (length.count != 0) IfBelow(limit_, kLongestText, is_short);
    Set(limit_, kLongestText);
    Place(is_short);
    Set(text.key, limit_);
    Add(limit_, limit_, text.start);
    const Label next = Here();
    IfNotBelow(text.end, limit_, done);
    Peek(word_, text.end, 0, done);
    Digest(text.key, {text.key, word_});
    Add(text.end, text.end, 8);
    if (length.count != 0) {
      Jump(next);
    } else {
      // A NUL before the start ends nothing.
      IfBelow(text.end, text.start + 8, next);
      Add(spare_, word_, -kLowBits);
      Mask(spare_, spare_, word_ * -1 + -1);
      IfNone(spare_, kHighBits, next);
    }
    Place(done);
  }

  void Describe(Label done) {
    constexpr int kCopiedLines = 8192;
    const isoprof_field* const fields[] = {
        &at_.name, &at_.name_length,       &at_.file,  &at_.file_length, &at_.first_line,
        &at_.code, &at_.instruction_count, &at_.lines, &at_.line_marks,  &at_.line_mark_count};
    int size = 1;
    for (const isoprof_field* field : fields) {
      if (field->count != 0 && IsInObject(field->offsets[0]))
        size = std::max(size, field->offsets[0] + (field->count > 1 ? 8 : field->bytes));
    }
    Excerpt(function_, size, size);
    for (const isoprof_field* field : std::span(fields).first(7)) {
      if (field->count > 1 || !IsInObject(field->offsets[0]))
        Load(word_, function_, *field, done, true);
    }
    for (const Text& text : {name_, file_}) {
      Add(word_, text.end, text.start * -1);
      Excerpt(text.start, word_, kLongestText + 8);
    }
    Load(word_, function_, at_.lines, done, true);
    if (at_.lines.count != 0)
      Excerpt(word_, code_length_ * static_cast<int>(LineSizeOf(at_)), kCopiedLines);
    Load(word_, function_, at_.line_marks, done, true);
    Load(limit_, function_, at_.line_mark_count, done, true);
    if (at_.line_marks.count != 0) Excerpt(word_, limit_ * 8, kCopiedLines);
  }

  static bool IsInObject(int32_t offset) { return offset >= 0 && offset < 512; }

  const isoprof_frame_layout& at_;
  const Cell fiber_ = NewCell(), flags_ = NewCell(), function_ = NewCell(), key_ = NewCell();
  const Cell first_line_ = NewCell(), code_ = NewCell(), code_length_ = NewCell();
  const Cell word_ = NewCell(), limit_ = NewCell(), spare_ = NewCell();
  const Text name_{NewCell(), NewCell(), NewCell()}, file_{NewCell(), NewCell(), NewCell()};
};

}  // namespace

isoprof_recipe WriteRecipe(const isoprof_frame_layout& layout) {
  Writer writer(layout);
  writer.WriteWalk();
  return writer.Finish();
}

isoprof_recipe WriteFingerprintRecipe(const isoprof_frame_layout& layout) {
  Writer writer(layout);
  writer.WriteLateFingerprint();
  return writer.Finish();
}

}  // namespace isoprof::described
