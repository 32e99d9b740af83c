#include "tests/replay/saved_events.h"

#include <charconv>
#include <cstring>
#include <iomanip>
#include <utility>

#include "base/text.h"

namespace isoprof {

SavedCapture::SavedCapture(const Capture& capture) {
  isoprof_capture header = capture.header;
  header.kernel_offset = sizeof header;
  header.interpreter_offset = header.kernel_offset + capture.kernel_frames.size_bytes();
  header.stack_offset = header.interpreter_offset + capture.interpreter_frames.size_bytes();
  words_.resize((header.stack_offset + capture.stack.size() + 7) / 8);
  char* to = reinterpret_cast<char*>(words_.data());
  for (const std::span<const std::byte> part :
       {std::as_bytes(std::span(&header, 1)), std::as_bytes(capture.kernel_frames),
        std::as_bytes(capture.interpreter_frames), std::as_bytes(capture.stack)}) {
    if (!part.empty()) std::memcpy(to, part.data(), part.size());
    to += part.size();
  }
}

SavedCapture::SavedCapture(const std::string& hex) : words_(hex.size() / 16) {
  auto* bytes = reinterpret_cast<uint8_t*>(words_.data());
  for (size_t i = 0; i < 8 * words_.size(); ++i)
    std::from_chars(&hex[2 * i], &hex[2 * i + 2], bytes[i], 16);
}

EventSaver::~EventSaver() { script_ << (is_in_gap_ ? "found\n" : "") << "round\n"; }

void EventSaver::OnCapture(const Capture& capture) {
  script_ << "capture " << Hex(SavedCapture(capture).bytes()) << "\n";
  next_.OnCapture(capture);
}

void EventSaver::OnMapping(uint32_t pid, const Mapping& mapping) {
  script_ << "map " << pid << std::hex << " " << mapping.start << " " << std::quoted(mapping.path)
          << " " << mapping.end << " " << mapping.file_offset << " " << mapping.inode << " "
          << mapping.inode_generation << " " << mapping.time_ns << std::dec << "\n";
  next_.OnMapping(pid, mapping);
}

void EventSaver::OnFork(uint32_t parent_pid, uint32_t parent_tid, uint32_t pid, uint32_t tid) {
  script_ << (pid == parent_pid ? "thread " : "fork ") << parent_pid << " " << tid << " "
          << parent_tid << "\n";
  next_.OnFork(parent_pid, parent_tid, pid, tid);
}

void EventSaver::OnExec(uint32_t pid, std::string_view name) {
  script_ << "exec " << pid << " " << std::quoted(Printable(name)) << "\n";
  next_.OnExec(pid, name);
}

void EventSaver::OnThreadName(uint32_t pid, uint32_t tid, std::string_view name) {
  script_ << "name " << pid << " " << tid << " " << std::quoted(Printable(name)) << "\n";
  next_.OnThreadName(pid, tid, name);
}

void EventSaver::OnThreadExit(uint32_t pid, uint32_t tid) {
  script_ << "exit " << pid << " " << tid << "\n";
  next_.OnThreadExit(pid, tid);
}

void EventSaver::OnProcessGone(uint32_t pid) {
  script_ << "stranger " << pid << " stranger\n";
  next_.OnProcessGone(pid);
}

void EventSaver::OnChangesLost(int64_t until_ns) {
  if (!std::exchange(is_in_gap_, true)) script_ << "lost\n";
  next_.OnChangesLost(until_ns);
}

void EventSaver::OnChangesLostOf(uint32_t pid, int64_t until_ns) {
  if (!std::exchange(is_in_gap_, true)) script_ << "lost\n";
  next_.OnChangesLostOf(pid, until_ns);
}

}  // namespace isoprof
