#include "cli/pieces.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <filesystem>

#include "base/text.h"
#include "cli/messages.h"
#include "cli/record_summary.h"

namespace isoprof {
namespace {

size_t ExtensionOf(const std::string& path) {
  const size_t last = path.rfind('.');
  return AsciiLower(path).ends_with(".gz") ? path.rfind('.', last - 1) : last;
}

// Of the files NAME.NUMBER.EXTENSION, and of those that are still being written.
uint64_t HighestNumber(const std::string& path) {
  const std::filesystem::path whole(std::u8string(path.begin(), path.end()));
  const std::string_view name = BaseName(path);
  const std::string_view extension = std::string_view(path).substr(ExtensionOf(path));
  const std::string_view start = name.substr(0, name.size() - extension.size() + 1);
  uint64_t highest = 0;
  std::error_code failure;
  std::filesystem::directory_iterator entry("." / whole.parent_path(), failure);
  for (; !failure && entry != std::filesystem::directory_iterator(); entry.increment(failure)) {
    const std::u8string bytes = entry->path().filename().u8string();
    const std::string other(bytes.begin(), bytes.end());
    if (!other.starts_with(start)) continue;
    uint32_t number = 0;
    const char* rest = std::from_chars(&other[start.size()], &other.back() + 1, number).ptr;
    if (std::string_view(rest).starts_with(extension))
      highest = std::max<uint64_t>(highest, number);
  }
  return highest;
}

}  // namespace

Result<std::unique_ptr<RecordOutputs>> Pieces::CreateOutputs() {
  uint64_t number = number_;
  for (const std::string& path : arguments_.outputs) ISOPROF_TRY(FormatOfPath(path));
  ISOPROF_TRY(WithFileRightsOf(owner_, [&] {
    for (const std::string& path : arguments_.outputs)
      number = std::max(number, HighestNumber(path));
    return Status();
  }));
  std::vector<std::string> paths;
  for (const std::string& path : arguments_.outputs) {
    const size_t dot = ExtensionOf(path);
    paths.push_back(fmt::format("{}.{:04}{}", path.substr(0, dot), number + 1, path.substr(dot)));
  }
  ISOPROF_ASSIGN(auto outputs, RecordOutputs::Create(paths, owner_));
  number_ = number + 1;
  return outputs;
}

void Pieces::Add(std::unique_ptr<RecordOutputs> outputs, std::unique_ptr<WindowCopy> window,
                 std::string why, std::function<bool()> has_names) {
  auto late_names = std::make_unique<LateNames>(records_.newest_location(),
                                                window ? window->tail() : outputs->writer());
  records_.Add(*late_names);
  pieces_.push_back({std::move(outputs), std::move(window), std::move(why), std::move(has_names),
                     std::move(late_names)});
}

void Pieces::Tend() {
  if (pieces_.empty()) return;
  Piece& first = pieces_.front();
  if (!first.summary.valid()) {
    if (first.has_names()) StartWriting(first);
  } else if (first.summary.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    ReportFirst();
  }
}

void Pieces::Finish() {
  while (!pieces_.empty()) {
    if (!pieces_.front().summary.valid()) StartWriting(pieces_.front());
    ReportFirst();
  }
}

void Pieces::StartWriting(Piece& piece) {
  records_.Remove(*piece.late_names);
  piece.late_names.reset();
  piece.summary = std::async(std::launch::async, [this, &piece] { return Write(piece); });
}

Result<std::string> Pieces::Write(Piece& piece) const {
  if (piece.window) {
    ISOPROF_TRY(piece.window->Close());
    const Filter filter{.window_ns = std::pair(piece.window->from_ns(), piece.window->to_ns())};
    ISOPROF_ASSIGN(const Profile profile, Profile::Load(*piece.window, {.filter = filter}));
    ISOPROF_TRY(profile.Replay(piece.outputs->writer()));
  }
  ISOPROF_ASSIGN(const Written written, piece.outputs->Commit(arguments_.export_options, {}));
  if (piece.has_names) return SummarizeBriefly(written, piece.why);
  return Summarize(written, arguments_.sampling.registered_only);
}

void Pieces::ReportFirst() {
  Piece& piece = pieces_.front();
  if (const Result<std::string> summary = piece.summary.get(); !summary.ok()) {
    piece.outputs->KeepRecording();
    Fail(summary.error().message + "\n" + piece.outputs->WhereTheRecordingIs());
  } else if (!arguments_.quiet) {
    Say(*summary);
  }
  pieces_.pop_front();
}

void Pieces::Fail(const std::string& message) {
  Say(message);
  has_failed_ = true;
}

}  // namespace isoprof
