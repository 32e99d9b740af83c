#include "cli/pieces.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "base/text.h"
#include "cli/messages.h"
#include "cli/record_summary.h"

namespace isoprof {

std::string NumberedPath(const std::string& path, uint64_t number) {
  const size_t last = path.rfind('.');
  const size_t dot = AsciiLower(path).ends_with(".gz") ? path.rfind('.', last - 1) : last;
  return fmt::format("{}.{:04}{}", path.substr(0, dot), number, path.substr(dot));
}

Result<std::unique_ptr<RecordOutputs>> Pieces::CreateOutputs() {
  for (const std::string& path : arguments_.outputs) ISOPROF_TRY(FormatOfPath(path));
  std::vector<std::string> paths;
  const auto is_taken = [](const std::string& path) { return File::Open(path).ok(); };
  ISOPROF_TRY(WithFileRightsOf(owner_, [&] {
    do {
      ++number_;
      paths.clear();
      for (const std::string& path : arguments_.outputs)
        paths.push_back(NumberedPath(path, number_));
    } while (std::any_of(paths.begin(), paths.end(), is_taken));
    return Status();
  }));
  return RecordOutputs::Create(paths, owner_);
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
