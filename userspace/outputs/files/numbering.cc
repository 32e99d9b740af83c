#include "outputs/files/numbering.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "base/text.h"

namespace isoprof {
namespace {

size_t ExtensionOf(const std::string& path) {
  const size_t last = path.rfind('.');
  return AsciiLower(path).ends_with(".gz") ? path.rfind('.', last - 1) : last;
}

std::string Numbered(const std::string& path, uint64_t number) {
  const size_t dot = ExtensionOf(path);
  return fmt::format("{}.{:04}{}", path.substr(0, dot), number, path.substr(dot));
}

// Of the files NAME.NUMBER.EXTENSION, and of those that are still being written.
std::set<uint64_t> NumbersOf(const std::string& path) {
  const std::string_view name = BaseName(path);
  const std::string_view extension = std::string_view(path).substr(ExtensionOf(path));
  const std::string_view start = name.substr(0, name.size() - extension.size() + 1);
  std::set<uint64_t> numbers;
  std::error_code failure;
  std::filesystem::directory_iterator entry("." / PathOfUtf8(path).parent_path(), failure);
  for (; !failure && entry != std::filesystem::directory_iterator(); entry.increment(failure)) {
    const std::u8string bytes = entry->path().filename().u8string();
    const std::string other(bytes.begin(), bytes.end());
    if (!other.starts_with(start)) continue;
    uint32_t number = 0;
    const char* rest = std::from_chars(&other[start.size()], &other.back() + 1, number).ptr;
    if (std::string_view(rest).starts_with(extension)) numbers.insert(number);
  }
  return numbers;
}

}  // namespace

std::vector<std::string> NumberedFilesOf(const std::string& path) {
  std::vector<std::string> files;
  for (const uint64_t number : NumbersOf(path)) files.push_back(Numbered(path, number));
  return files;
}

Result<Numbering> Numbering::Start(const std::vector<std::string>& paths, OutputOptions options) {
  options.replaces = false;
  ISOPROF_ASSIGN(Outputs plain, Outputs::Plan(paths, std::move(options)));
  Numbering numbering(std::move(plain));
  ISOPROF_TRY(numbering.plain_.AsOwner([&] {
    for (const std::string& path : paths) {
      for (const uint64_t number : NumbersOf(path))
        numbering.last_ = std::max(numbering.last_, number);
    }
    return Status();
  }));
  // A trial, which leaves no file and takes no number.
  ISOPROF_TRY(Numbering(numbering).Next());
  return numbering;
}

Result<Outputs> Numbering::OutputsOf(uint64_t number) const {
  std::vector<std::string> paths;
  for (const Output& output : plain_.list()) paths.push_back(Numbered(output.path, number));
  return Outputs::Plan(paths, plain_.options());
}

bool Numbering::IsTaken(uint64_t number) const {
  return std::any_of(plain_.list().begin(), plain_.list().end(), [&](const Output& output) {
    // Until a piece is complete, only its recording shows that it has the number.
    const std::string path = Numbered(output.path, number);
    return IsNameTaken(path + ".isoprof") ||
           IsNameTaken(path.substr(0, ExtensionOf(path)) + ".isoprof") || IsNameTaken(path);
  });
}

uint64_t Numbering::NextFree() const {
  constexpr uint64_t kLongestStep = uint64_t{1} << 32;
  uint64_t taken = last_;
  uint64_t step = 1;
  for (; step < kLongestStep && IsTaken(taken + step); step *= 2) taken += step;
  // A free number lies one step ahead. Halving the step finds one that follows a taken one.
  while (step > 1) {
    step /= 2;
    if (IsTaken(taken + step)) taken += step;
  }
  return taken + 1;
}

Result<std::unique_ptr<LiveRecording>> Numbering::Next() {
  // Another run may claim a number between our look and our claim.
  constexpr int kTries = 8;
  for (int tries = 1;; ++tries) {
    uint64_t number = 0;
    ISOPROF_TRY(plain_.AsOwner([&] {
      number = NextFree();
      return Status();
    }));
    ISOPROF_ASSIGN(Outputs outputs, OutputsOf(number));
    Result<std::unique_ptr<LiveRecording>> recording = LiveRecording::Create(std::move(outputs));
    if (recording.ok()) last_ = number;
    if (recording.ok() || tries == kTries) return recording;
  }
}

}  // namespace isoprof
