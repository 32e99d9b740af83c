// The part of file.h that is the same on every system.
#include "compat/file.h"

#include <filesystem>

#include "base/text.h"
#include "base/units.h"
#include "compat/output_file.h"

namespace isoprof {

uint64_t File::Room() const {
  std::error_code failure;
  const uint64_t room = std::filesystem::space(PathOfUtf8(path_).parent_path(), failure).available;
  return failure ? 0 : room;
}

Result<std::string> ReadWholeFile(const std::string& path, size_t limit) {
  ISOPROF_ASSIGN(const File file, File::Open(path));
  std::string bytes;
  for (size_t step = 4096;; step = bytes.size()) {
    const size_t had = bytes.size();
    bytes.resize(had + step);
    ISOPROF_ASSIGN(const size_t count, file.ReadAt(had, {bytes.data() + had, step}));
    bytes.resize(had + count);
    if (bytes.size() > limit)
      return Error{Printable(path) + " is larger than " + FormatSize(limit)};
    if (count < step) return bytes;
  }
}

Result<std::unique_ptr<ByteStore>> MakeScratchFile() {
  ISOPROF_ASSIGN(File file, File::CreateTemporary());
  return std::make_unique<File>(std::move(file));
}

}  // namespace isoprof
