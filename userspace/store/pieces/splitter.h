// Lets one endless stream of records be stored in pieces. It passes records on to the sinks of the
// moment, and keeps the RunInfo and the tallies, of which each piece needs its own part.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "model/tee_sink.h"
#include "store/memory/seen_texts.h"

namespace isoprof {

// Where a piece begins.
struct PieceStart {
  int64_t time_ns = 0;
  std::map<std::string, uint64_t> tallies;
};

class Splitter final : public TeeSink {
 public:
  void OnInfo(const RunInfo& info) override { info_ = info; }
  void OnTally(std::string_view name, uint64_t total) override {
    tallies_[std::string(name)] = total;
  }
  // Passes each note on once a piece.
  void OnNote(std::string_view note) override;
  void OnLocation(const Location& location) override;
  void OnEvent(const Event& event) override;

  // As of the last RunInfo.
  int64_t now_ns() const { return info_.end_ns; }
  // The maker of the records must forget its definitions right after this, so that it sends the
  // notes again that still apply.
  PieceStart StartPiece();
  LocationId newest_location() const { return newest_location_; }

  // From now on, the part of a span before this time is left out.
  void CutSpansAt(int64_t time_ns) { cut_ns_ = time_ns; }
  // Sends the RunInfo and tallies of the piece from `start` until now.
  void SendFacts(const PieceStart& start, RecordSink& to) const;

 private:
  RunInfo info_;
  std::map<std::string, uint64_t> tallies_;
  SeenTexts notes_;  // of this piece
  LocationId newest_location_ = 0;
  int64_t cut_ns_ = 0;
};

// Ids wrap around in a run of weeks.
inline bool IsNewer(LocationId id, LocationId other) {
  return static_cast<int32_t>(id - other) > 0;
}

}  // namespace isoprof
