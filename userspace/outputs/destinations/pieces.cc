#include "outputs/destinations/pieces.h"

#include <utility>

#include "base/attempt.h"

namespace isoprof {

Pieces::Entry::Entry(bool counts_totals)
    : job([this, counts_totals] { return Write(counts_totals); }) {}

Status Pieces::Entry::Write(bool counts_totals) {
  Status status = Attempt([&]() -> Status {
    if (piece.window) {
      ISOPROF_TRY(piece.window->Close());
      ISOPROF_TRY(piece.window->Replay(piece.recording->writer()));
    }
    ISOPROF_ASSIGN(written, CommitRun(*piece.recording, counts_totals));
    return {};
  });
  // Freeing these may take long too.
  piece.window.reset();
  if (!status.ok()) (void)Attempt([&] { where = "\n" + piece.recording->Keep(status.error()); });
  piece.recording.reset();
  return status;
}

EndedPiece& Pieces::Add() { return queue_.emplace_back(counts_totals_).piece; }

void Pieces::AwaitNames() {
  Entry& entry = queue_.back();
  const EndedPiece& piece = entry.piece;
  entry.late_names = std::make_unique<LateNames>(
      records_.newest_location(), piece.window ? piece.window->tail() : piece.recording->writer());
  records_.Add(*entry.late_names);
}

void Pieces::StopAwaiting(Entry& entry) noexcept {
  if (entry.late_names) records_.Remove(*entry.late_names);
  entry.late_names.reset();
}

void Pieces::Tend() {
  if (queue_.empty()) return;
  Entry& first = queue_.front();
  if (first.job.is_done()) return FinishFirst();
  if (first.job.has_started() || !first.piece.has_names()) return;
  StopAwaiting(first);
  const Status started = first.job.Start();
  if (!started.ok() && !lacks_thread_)
    listener_.OnProblem(started.error(), "; files wait for one, or for the end of the run");
  lacks_thread_ = !started.ok();
}

void Pieces::Finish() noexcept {
  while (!queue_.empty()) FinishFirst();
}

void Pieces::FinishFirst() noexcept {
  Entry& first = queue_.front();
  StopAwaiting(first);
  Status status = first.job.Finish();
  if (status.ok()) {
    first.written->is_last = !first.piece.has_names;
    first.written->why = std::move(first.piece.why);
    status = Attempt([&] { listener_.OnWritten(*first.written); });
  }
  if (!status.ok()) listener_.OnProblem(status.error(), first.where);
  queue_.pop_front();
}

}  // namespace isoprof
