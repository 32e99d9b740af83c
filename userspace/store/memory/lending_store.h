// A RecordStore for the thread that drains the rings. Copying or sweeping a store takes as long as
// it is large, so other threads do both. While the store is away with one of them, new records
// wait in a backlog. The draining thread makes every call but GiveBack().
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "compat/background_job.h"
#include "model/tee_sink.h"
#include "store/file/writer.h"
#include "store/memory/record_store.h"

namespace isoprof {

class LendingStore final : public TeeSink {
 public:
  // `observer` hears each record just before the store does, and so may use the store.
  LendingStore(size_t max_samples, size_t max_event_bytes, RecordSink& observer);

  // While it is away, only the thread that has it may use it.
  RecordStore& store() { return store_; }
  bool is_away() const { return backlog_ != nullptr; }

  void Lend();
  void GiveBack() { is_lent_ = false; }
  // If many definitions have gathered, calls `forget`, which must send OnForget(), and has the
  // unused ones swept out. No other OnForget() costs a sweep.
  void SweepIfDue(const std::function<void()>& forget);

  // Once the other thread has done, gives the store what it has missed.
  Status TakeBackIfDone();
  // Waits for a sweep. The store must not be lent.
  Status TakeBack();
  // For a recording that has failed: waits for a sweep, and leaves the backlog out.
  void Abandon() { sweep_.reset(); }

  void OnForget() override;

 private:
  struct Backlog {
    MemoryBytes bytes;
    std::unique_ptr<RecordingWriter> writer = RecordingWriter::Create(bytes);
  };

  void Divert();

  RecordStore store_;
  TeeSink home_;
  std::unique_ptr<Backlog> backlog_;
  std::atomic<bool> is_lent_ = false;
  bool wants_sweep_ = false;
  std::optional<BackgroundJob> sweep_;
};

}  // namespace isoprof
