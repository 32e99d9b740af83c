// The pieces of a long run that have ended. Each waits for its names, and is then written on
// another thread, so that sampling never waits. The recorder's thread makes every call.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "compat/background_job.h"
#include "outputs/destinations/run_files.h"
#include "store/pieces/late_names.h"
#include "store/pieces/window.h"

namespace isoprof {

struct EndedPiece {
  std::unique_ptr<LiveRecording> recording;
  std::unique_ptr<WindowCopy> window;  // if there is one, it has the records for `recording`
  std::string why;
  std::function<bool()> has_names;  // empty for the run's last piece
};

class Pieces {
 public:
  Pieces(Splitter& records, bool counts_totals, RunListener& listener)
      : records_(records), counts_totals_(counts_totals), listener_(listener) {}

  // Makes room for a piece, so that none is dropped for lack of memory. The caller fills it in, and
  // then calls AwaitNames().
  EndedPiece& Add();
  void AwaitNames();
  size_t unwritten() const { return queue_.size(); }

  void Tend();
  // Waits for no more names, and returns once each piece is written or its failure has been told.
  void Finish() noexcept;

 private:
  struct Entry {
    explicit Entry(bool counts_totals);
    Status Write(bool counts_totals);

    EndedPiece piece;
    std::unique_ptr<LateNames> late_names;
    std::optional<Written> written;
    std::string where;  // after a failure
    BackgroundJob job;
  };

  void StopAwaiting(Entry& entry) noexcept;
  void FinishFirst() noexcept;

  Splitter& records_;
  const bool counts_totals_;
  RunListener& listener_;
  std::list<Entry> queue_;
  bool lacks_thread_ = false;
};

}  // namespace isoprof
