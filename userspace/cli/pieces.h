// The numbered files of a long run. A piece that has ended waits for its names, and is then written
// on another thread, so that sampling never waits. The recorder's thread makes every call.
#pragma once

#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "cli/record_command.h"
#include "cli/record_outputs.h"
#include "store/pieces/late_names.h"
#include "store/pieces/window.h"

namespace isoprof {

class Pieces {
 public:
  Pieces(const RecordArguments& arguments, const std::optional<User>& owner, Splitter& records)
      : arguments_(arguments), owner_(owner), records_(records) {}
  // Completes those that were added.
  ~Pieces() { Finish(); }

  // As NAME.0007.EXTENSION, past the highest number in the folder, so that no other run's files are
  // replaced.
  Result<std::unique_ptr<RecordOutputs>> CreateOutputs();

  // The records are those of `window` if there is one, and else those in `outputs`. Without
  // `has_names`, this is the run's last piece.
  void Add(std::unique_ptr<RecordOutputs> outputs, std::unique_ptr<WindowCopy> window,
           std::string why, std::function<bool()> has_names);
  size_t unwritten() const { return pieces_.size(); }

  void Tend();
  // Waits for no more names, and returns once all are written.
  void Finish();

  // Says what went wrong; the run goes on.
  void Fail(const std::string& message);
  bool has_failed() const { return has_failed_; }

 private:
  struct Piece {
    std::unique_ptr<RecordOutputs> outputs;
    std::unique_ptr<WindowCopy> window;
    std::string why;
    std::function<bool()> has_names;
    std::unique_ptr<LateNames> late_names;
    std::future<Result<std::string>> summary;
  };

  void StartWriting(Piece& piece);
  Result<std::string> Write(Piece& piece) const;
  void ReportFirst();

  const RecordArguments& arguments_;
  const std::optional<User>& owner_;
  Splitter& records_;
  uint64_t number_ = 0;
  std::deque<Piece> pieces_;
  bool has_failed_ = false;
};

}  // namespace isoprof
