#include "store/memory/note_buffer.h"

#include <utility>

namespace isoprof {
namespace {

constexpr size_t kMaxNoteBytes = size_t{4} << 20;

size_t BytesOfNote(std::string_view note) { return 2 * note.size() + 192; }

}  // namespace

void NoteBuffer::Add(std::string_view note) {
  by_last_.emplace(++count_, note);
  if (const auto known = notes_.find(note); known != notes_.end()) {
    by_last_.erase(std::exchange(known->second.last, count_));
    return;
  }
  notes_.emplace(note, Heard{count_, count_});
  for (bytes_ += BytesOfNote(note); bytes_ > kMaxNoteBytes; ++evicted_) {
    const auto oldest = by_last_.extract(by_last_.begin());
    bytes_ -= BytesOfNote(oldest.mapped()) * notes_.erase(oldest.mapped());
  }
}

void NoteBuffer::SendTo(RecordSink& sink) const {
  std::map<uint64_t, std::string_view> in_order;
  for (const auto& [note, heard] : notes_) in_order[heard.first] = note;
  for (const auto& [first, note] : in_order) sink.OnNote(note);
}

}  // namespace isoprof
