#include <filesystem>
#include <map>
#include <optional>

#include "base/text.h"
#include "base/units.h"
#include "cli/names/debug_stores.h"
#include "compat/output_file.h"
#include "symbols/binary.h"
#include "symbols/open/open_binary.h"

namespace isoprof {
namespace {

class DebugFolder final : public DebugStore {
 public:
  explicit DebugFolder(std::string folder) : folder_(std::move(folder)) {}

  Result<std::string> Find(const std::string& build_id) override {
    // As packages lay them out. The folder may be large, and is searched only if that fails.
    const std::string usual =
        folder_ + "/.build-id/" + build_id.substr(0, 2) + "/" + build_id.substr(2) + ".debug";
    Look(usual);
    if (best_[build_id].worth == 0 && !std::exchange(has_searched_, true)) ISOPROF_TRY(Search());
    return best_[build_id].path;
  }

 private:
  struct Candidate {
    std::string path;
    int worth = 0;
  };

  // The stripped binary has the same id, and often lies beside its debug file.
  void Look(const std::string& path) {
    Result<File> file = File::Open(path);
    if (!file.ok()) return;
    const auto binary = OpenBinary(std::move(*file), path, nullptr);
    if (!binary.ok()) return;
    const auto has = [&](const char* section) {
      return (*binary)->SectionNamed(section).size != 0;
    };
    const int worth = has(".debug_info") ? 2 : has(".symtab") ? 1 : 0;
    Candidate& best = best_[(*binary)->build_id()];
    if (worth > best.worth) best = {path, worth};
  }

  Status Search() {
    namespace fs = std::filesystem;
    constexpr size_t kMostFiles = 1'000'000;
    std::error_code failure;
    fs::recursive_directory_iterator entry(PathOfUtf8(folder_),
                                           fs::directory_options::skip_permission_denied, failure);
    for (size_t count = 0; !failure && entry != fs::end(entry); entry.increment(failure)) {
      if (++count > kMostFiles) {
        return Error{"--debug-dir: " + Printable(folder_) + " has over " + FormatCount(kMostFiles) +
                     " files. Give a folder within it"};
      }
      const std::u8string path = entry->path().u8string();
      if (std::error_code gone; entry->is_regular_file(gone)) Look({path.begin(), path.end()});
    }
    if (!failure) return {};
    return Error{"--debug-dir: cannot search " + Printable(folder_) + ": " + failure.message()};
  }

  const std::string folder_;
  std::map<std::string, Candidate> best_;  // by build id
  bool has_searched_ = false;
};

}  // namespace

Result<std::unique_ptr<DebugStore>> OpenDebugFolder(const std::string& folder) {
  std::error_code failure;
  const std::filesystem::directory_iterator trial(PathOfUtf8(folder), failure);
  if (failure)
    return Error{"--debug-dir: cannot list '" + Printable(folder) + "': " + failure.message()};
  const std::u8string whole = std::filesystem::absolute(PathOfUtf8(folder)).u8string();
  return std::make_unique<DebugFolder>(std::string(whole.begin(), whole.end()));
}

}  // namespace isoprof
