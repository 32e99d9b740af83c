#include "cli/commands/load_profile.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "cli/names/later_names.h"
#include "cli/shared/messages.h"
#include "export/export.h"
#include "profile/joiner.h"
#include "store/file/reader.h"
#include "store/file/writer.h"

namespace isoprof {
namespace {

// Work that ends sooner shows no progress at all.
constexpr std::chrono::milliseconds kProgressInterval{250};

std::vector<std::string> Distinct(const std::vector<std::string>& paths) {
  std::set<std::filesystem::path> seen;
  std::vector<std::string> distinct;
  for (const std::string& path : paths) {
    std::error_code missing;
    const std::filesystem::path real = std::filesystem::canonical(PathOfUtf8(path), missing);
    if (missing || seen.insert(real).second) distinct.push_back(path);
  }
  return distinct;
}

}  // namespace

Result<std::unique_ptr<LoadedProfile>> LoadedProfile::Load(const std::string& path,
                                                           const Filter& filter) {
  ISOPROF_ASSIGN(auto loaded, OpenPath(path));
  ISOPROF_TRY(loaded->Read(filter));
  return loaded;
}

Result<std::unique_ptr<LoadedProfile>> LoadedProfile::Load(const std::vector<std::string>& paths,
                                                           const Filter& filter,
                                                           const DebugSources& debug) {
  ISOPROF_ASSIGN(const DebugStores stores, OpenDebugStores(debug));
  const std::vector<std::string> distinct = Distinct(paths);
  ISOPROF_ASSIGN(auto loaded, distinct.size() == 1 ? OpenPath(distinct.front()) : Join(distinct));
  // The filter may ask for a name that is yet to be found.
  if (!stores.empty()) {
    ISOPROF_TRY(loaded->Read({}));
    ISOPROF_ASSIGN(LaterNames names, FindLaterNames(loaded->profile().tables(), stores));
    loaded->profile_.reset();
    ISOPROF_ASSIGN(loaded->source_, WithLaterNames(std::move(loaded->source_), std::move(names)));
  }
  ISOPROF_TRY(loaded->Read(filter));
  return loaded;
}

Result<std::unique_ptr<LoadedProfile>> LoadedProfile::OpenPath(const std::string& path) {
  Result<File> file = File::Open(path);
  if (!file.ok()) {
    const std::string partial = path + ".partial";
    if (!File::Open(partial).ok()) return file.error();
    return Error{fmt::format("{}; an unfinished recording is in {}, which can be read as it is",
                             file.error().message, Printable(partial))};
  }
  return Open(std::move(*file), path);
}

Result<std::unique_ptr<LoadedProfile>> LoadedProfile::Join(const std::vector<std::string>& paths) {
  ISOPROF_ASSIGN(File joined, File::CreateTemporary());
  const auto writer = RecordingWriter::Create(joined, Unit::kNanoseconds, Cores::kAll);
  Joiner joiner(*writer);
  const auto quiet_until = std::chrono::steady_clock::now() + kProgressInterval;
  for (const std::string& path : paths) {
    if (std::chrono::steady_clock::now() > quiet_until)
      ShowLiveLine(fmt::format("isoprof: joining {}", Printable(path)));
    ISOPROF_ASSIGN(const auto part, Load(path, {}));
    ISOPROF_TRY(joiner.Add(part->profile(), path));
    ISOPROF_TRY(writer->Flush());
  }
  joiner.Finish();
  ISOPROF_TRY(writer->Finish());
  ISOPROF_ASSIGN(auto loaded, Open(std::move(joined), FormatCount(paths.size()) + " files"));
  ISOPROF_TRY(joiner.CheckApart(*loaded->source_));
  return loaded;
}

Result<std::unique_ptr<LoadedProfile>> LoadedProfile::Open(File file, const std::string& name) {
  auto loaded = std::make_unique<LoadedProfile>(std::move(file));
  loaded->name_ = name;
  loaded->activity_ = "indexing " + name;
  ISOPROF_ASSIGN(loaded->bytes_to_index_, loaded->file_.Size());
  loaded->next_progress_ = std::chrono::steady_clock::now() + kProgressInterval;

  Result<std::unique_ptr<RecordSource>> source =
      OpenRecording(*loaded, name, RecordingEnd::kMustBeThere, {Cores::kAll, MakeScratchFile});
  if (!source.ok()) {
    const Result<Format> format = FormatOfPath(name);
    if (!format.ok() || *format == Format::kRecording) return source.error();
    return Error{
        Printable(name) +
        " is an export; report, export and diff read .isoprof recordings. To keep one, add "
        "-o NAME.isoprof to 'isoprof record'"};
  }
  loaded->source_ = std::move(*source);
  return loaded;
}

Status LoadedProfile::Read(const Filter& filter) {
  const auto progress = [this](double done) {
    if (std::exchange(bytes_to_index_, 0) != 0) activity_ = "reading " + name_;
    ShowProgress(done);
  };
  ISOPROF_ASSIGN(profile_,
                 Profile::Load(*source_, {filter, MakeScratchFile, progress, Cores::kAll}));
  return {};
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
