// Saves what a real backend reports, as a script for replay.h. The script holds the target's stack
// bytes, which no output of the product does, so this is for tests and for finding faults.
#pragma once

#include <cstdint>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "model/backend.h"

namespace isoprof {

// A capture and its bytes, in one piece.
class SavedCapture {
 public:
  explicit SavedCapture(const Capture& capture);
  explicit SavedCapture(const std::string& hex);

  Capture capture() const { return Capture::Parse(bytes()).value(); }
  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), 8 * words_.size()};
  }

 private:
  std::vector<uint64_t> words_;
};

// Stands between a backend and the recorder.
class EventSaver final : public CaptureSink {
 public:
  EventSaver(std::ostream& script, CaptureSink& next) : script_(script), next_(next) {}
  // A round ends with it.
  ~EventSaver() override;

  void OnCapture(const Capture& capture) override;
  void OnMapping(uint32_t pid, const Mapping& mapping) override;
  void OnFork(uint32_t parent_pid, uint32_t parent_tid, uint32_t pid, uint32_t tid) override;
  void OnExec(uint32_t pid, std::string_view name) override;
  void OnThreadName(uint32_t pid, uint32_t tid, std::string_view name) override;
  void OnThreadExit(uint32_t pid, uint32_t tid) override;
  void OnProcessGone(uint32_t pid) override;
  void OnChangesLost(int64_t until_ns) override;
  void OnChangesLostOf(uint32_t pid, int64_t until_ns) override;

  // The recorder only passes these on, so they are not saved.
  bool Follows(uint32_t pid) override { return next_.Follows(pid); }
  void OnLoss(uint64_t samples, int64_t weight) override { next_.OnLoss(samples, weight); }
  void OnTally(std::string_view name, uint64_t count) override { next_.OnTally(name, count); }
  void OnNote(const std::string& text) override { next_.OnNote(text); }
  void OnLastingNote(const std::string& text) override { next_.OnLastingNote(text); }

 private:
  std::ostream& script_;
  CaptureSink& next_;
  bool is_in_gap_ = false;
};

}  // namespace isoprof
