#include "cli/load_profile.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "cli/messages.h"
#include "export/export.h"
#include "store/file/reader.h"

namespace isoprof {
namespace {

// Work that ends sooner shows no progress at all.
constexpr std::chrono::milliseconds kProgressInterval{250};

}  // namespace

Result<std::unique_ptr<LoadedProfile>> LoadedProfile::Load(const std::string& path,
                                                           const Filter& filter) {
  Result<File> file = File::Open(path);
  if (!file.ok()) {
    const std::string partial = path + ".partial";
    if (!File::Open(partial).ok()) return file.error();
    return Error{fmt::format("{}; an unfinished recording is in {}, which can be read as it is",
                             file.error().message, Printable(partial))};
  }
  auto loaded = std::make_unique<LoadedProfile>(std::move(*file));
  loaded->activity_ = "indexing " + path;
  ISOPROF_ASSIGN(loaded->bytes_to_index_, loaded->file_.Size());
  loaded->next_progress_ = std::chrono::steady_clock::now() + kProgressInterval;

  Result<std::unique_ptr<RecordSource>> source = OpenRecording(*loaded, path);
  if (!source.ok()) {
    const Result<Format> format = FormatOfPath(path);
    if (!format.ok() || *format == Format::kRecording) return source.error();
    return Error{
        Printable(path) +
        " is an export; report, export and diff read .isoprof recordings. To keep one, add "
        "-o NAME.isoprof to 'isoprof record'"};
  }
  loaded->source_ = std::move(*source);

  const auto progress = [self = loaded.get()](double done) {
    if (std::exchange(self->bytes_to_index_, 0) != 0)
      self->activity_ = "reading " + self->file_.path();
    self->ShowProgress(done);
  };
  ISOPROF_ASSIGN(loaded->profile_,
                 Profile::Load(*loaded->source_, {filter, MakeScratchFile, progress}));
  return loaded;
}

LoadedProfile::~LoadedProfile() { ShowLiveLine(""); }

Result<size_t> LoadedProfile::ReadAt(uint64_t offset, std::span<char> into) const {
  if (offset < bytes_to_index_)
    ShowProgress(static_cast<double>(offset) / static_cast<double>(bytes_to_index_));
  return file_.ReadAt(offset, into);
}

void LoadedProfile::ShowProgress(double done) const {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_progress_) return;
  next_progress_ = now + kProgressInterval;
  ShowLiveLine(fmt::format("isoprof: {} ({:.0f}%)", activity_, 100 * done));
}

}  // namespace isoprof
