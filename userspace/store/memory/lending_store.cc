#include "store/memory/lending_store.h"

#include <utility>

#include "store/file/reader.h"

namespace isoprof {

LendingStore::LendingStore(size_t max_samples, size_t max_event_bytes, RecordSink& observer)
    : store_(max_samples, max_event_bytes) {
  home_.Add(observer);
  home_.Add(store_);
  Add(home_);
}

void LendingStore::Divert() {
  backlog_ = std::make_unique<Backlog>();
  Remove(home_);
  Add(*backlog_->writer);
}

void LendingStore::Lend() {
  Divert();
  is_lent_ = true;
}

void LendingStore::SweepIfDue(const std::function<void()>& forget) {
  if (is_away() || !store_.HasManyNewDefinitions()) return;
  wants_sweep_ = true;
  forget();
}

void LendingStore::OnForget() {
  if (!std::exchange(wants_sweep_, false)) return;
  Divert();
  sweep_.emplace([this] {
    store_.OnForget();
    return Status();
  });
  // Without a thread, TakeBack() does the sweep.
  (void)sweep_->Start();
}

Status LendingStore::TakeBackIfDone() {
  const bool is_being_swept = sweep_ && sweep_->has_started() && !sweep_->is_done();
  return is_lent_ || is_being_swept ? Status() : TakeBack();
}

Status LendingStore::TakeBack() {
  if (!is_away()) return {};
  if (sweep_) ISOPROF_TRY(sweep_->Finish());
  sweep_.reset();
  const std::unique_ptr<Backlog> backlog = std::move(backlog_);
  Remove(*backlog->writer);
  Add(home_);
  ISOPROF_TRY(backlog->writer->Finish());
  ISOPROF_ASSIGN(const auto missed, OpenRecording(backlog->bytes, "the backlog"));
  return missed->Replay(home_);
}

}  // namespace isoprof
