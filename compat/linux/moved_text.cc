#include "compat/linux/moved_text.h"

#include <algorithm>
#include <string>

#include "compat/file.h"
#include "compat/linux/proc.h"
#include "compat/process.h"

namespace isoprof {
namespace {

constexpr uint64_t kComparedPage = 4096;

// Compares pages all over it, and its last one.
bool HoldsBytesOf(const File& memory, const Mapping& mapping, const File& file) {
  constexpr uint64_t kMostPages = 64;
  const uint64_t pages = (mapping.end - mapping.start) / kComparedPage;
  const uint64_t count = std::min(pages, kMostPages);
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t at = (pages - 1) * i / std::max<uint64_t>(count - 1, 1) * kComparedPage;
    std::string held(kComparedPage, '\0');
    std::string stored = held;
    if (!memory.ReadAt(mapping.start + at, held).ok()) return false;
    if (!file.ReadAt(mapping.file_offset + at, stored).ok() || held != stored) return false;
  }
  return true;
}

}  // namespace

std::optional<Mapping> FindMovedText(uint32_t pid, const Mapping& before, const Mapping& anonymous,
                                     const Mapping& after) {
  if (!anonymous.path.empty() || before.inode == 0 || before.inode != after.inode ||
      before.end != anonymous.start || anonymous.end != after.start) {
    return std::nullopt;
  }
  const Result<File> memory = File::Open(ProcPath(pid, "mem"));
  const Result<File> file = FileView::Of(pid, nullptr)->Open(before.path);
  if (!memory.ok() || !file.ok()) return std::nullopt;
  Mapping text = before;
  text.start = anonymous.start;
  text.end = anonymous.end;
  // Some linkers let two segments share a page of the file.
  for (const uint64_t shared : {uint64_t{0}, kComparedPage}) {
    text.file_offset = before.file_offset + (before.end - before.start) - shared;
    if (HoldsBytesOf(*memory, text, *file)) return text;
  }
  return std::nullopt;
}

}  // namespace isoprof
