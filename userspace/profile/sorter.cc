#include "profile/sorter.h"

#include <algorithm>
#include <cstring>
#include <queue>
#include <span>
#include <utility>

namespace isoprof {
namespace {

constexpr size_t kLargestTransfer = size_t{256} << 10;
constexpr size_t kSmallestTransfer = 4096;

}  // namespace

class Sorter::RunReader {
 public:
  RunReader(const ByteSource& store, uint64_t begin, uint64_t end, size_t transfer)
      : store_(store), next_(begin), end_(end), transfer_(transfer) {}

  bool done() const { return next_ == end_ && used_ == buffer_.size(); }

  // The bytes are valid until the next call.
  Result<std::string_view> Take(size_t size) {
    if (buffer_.size() - used_ < size) ISOPROF_TRY(Fill(size));
    used_ += size;
    return std::string_view(buffer_).substr(used_ - size, size);
  }

 private:
  Status Fill(size_t size) {
    buffer_.erase(0, used_);
    used_ = 0;
    const size_t held = buffer_.size();
    const auto wanted =
        static_cast<size_t>(std::min<uint64_t>(std::max(size, transfer_) - held, end_ - next_));
    buffer_.resize(held + wanted);
    ISOPROF_ASSIGN(const size_t got, store_.ReadAt(next_, {buffer_.data() + held, wanted}));
    next_ += got;
    if (held + got >= size && got == wanted) return {};
    return Error{"cannot sort the profile: its temporary file was cut short; try again"};
  }

  const ByteSource& store_;
  uint64_t next_;
  uint64_t end_;
  size_t transfer_;
  std::string buffer_;
  size_t used_ = 0;
};

void Sorter::Batch::Add(Entry entry, std::string_view item) {
  entry.position = items.size();
  entries.push_back(entry);
  items += item;
}

// Items come as a few sequences that are nearly in order, which suits a sort by merging.
void Sorter::SortWaiting() {
  std::vector<Entry>& entries = waiting_.entries;
  auto begin = entries.begin() + static_cast<ptrdiff_t>(std::exchange(sorted_, entries.size()));
  // The samples of a stretch come last, and are mostly in order.
  const auto ordered = std::is_sorted_until(entries.rbegin(), std::make_reverse_iterator(begin),
                                            [](const Entry& a, const Entry& b) { return b < a; })
                           .base();
  std::stable_sort(begin, ordered);
  std::inplace_merge(begin, ordered, entries.end());
  std::inplace_merge(entries.begin(), begin, entries.end());
}

bool Sorter::Release(int64_t time_ns) {
  if (scratch_ || !status_.ok()) return false;
  const auto count = static_cast<size_t>(std::ranges::count_if(
      waiting_.entries, [&](const Entry& entry) { return entry.time_ns < time_ns; }));
  // Those that stay are copied.
  if (count <= waiting_.entries.size() / 4) return count == 0;
  SortWaiting();
  status_ = Deliver(count);
  return status_.ok();
}

Status Sorter::Deliver(size_t count) {
  if (!visits_.empty()) ISOPROF_TRY(visits_.Take());
  std::swap(waiting_, leaving_);
  waiting_.entries.clear();
  waiting_.items.clear();
  for (const Entry& entry : std::span(leaving_.entries).subspan(count))
    waiting_.Add(entry, leaving_.ItemOf(entry));
  sorted_ = waiting_.entries.size();
  leaving_.entries.resize(count);
  visits_.Add([this] {
    for (const Entry& entry : leaving_.entries) visit_(leaving_.ItemOf(entry));
  });
  return cores_ == Cores::kOne ? visits_.Take() : Status();
}

Status Sorter::Spill() {
  if (!scratch_) {
    ISOPROF_ASSIGN(scratch_, make_scratch_());
  }
  SortWaiting();
  run_bounds_.push_back(run_bounds_.back() + waiting_.size());
  std::string piece;
  for (const Entry& entry : waiting_.entries) {
    piece.append(reinterpret_cast<const char*>(&entry), sizeof entry);
    piece += waiting_.ItemOf(entry);
    if (piece.size() < kLargestTransfer && &entry != &waiting_.entries.back()) continue;
    ISOPROF_TRY(scratch_->Write(piece));
    piece.clear();
  }
  waiting_.entries.clear();
  waiting_.items.clear();
  sorted_ = 0;
  return {};
}

Status Sorter::Finish() {
  ISOPROF_TRY(status_);
  if (scratch_) {
    ISOPROF_TRY(Spill());
    waiting_ = {};
    ISOPROF_TRY(Merge());
  } else {
    SortWaiting();
  }
  ISOPROF_TRY(Deliver(waiting_.entries.size()));
  return visits_.empty() ? Status() : visits_.Take();
}

Status Sorter::Merge() {
  constexpr size_t kBytesOfBatch = size_t{2} << 20;
  const size_t count = run_bounds_.size() - 1;
  const size_t transfer = std::clamp(kMemory / count, kSmallestTransfer, kLargestTransfer);
  std::vector<RunReader> runs;
  const auto later = [](const Entry& a, const Entry& b) { return b < a; };
  std::priority_queue<Entry, std::vector<Entry>, decltype(later)> heads(later);
  const auto advance = [&](uint64_t run) -> Status {
    if (runs[run].done()) return {};
    ISOPROF_ASSIGN(const std::string_view bytes, runs[run].Take(sizeof(Entry)));
    Entry head;
    std::memcpy(&head, bytes.data(), sizeof head);
    head.position = run;
    heads.push(head);
    return {};
  };
  for (size_t run = 0; run < count; ++run) {
    runs.emplace_back(*scratch_, run_bounds_[run], run_bounds_[run + 1], transfer);
    ISOPROF_TRY(advance(run));
  }
  while (!heads.empty()) {
    const Entry head = heads.top();
    heads.pop();
    ISOPROF_ASSIGN(const std::string_view item, runs[head.position].Take(head.size));
    waiting_.Add(head, item);
    if (waiting_.size() >= kBytesOfBatch) ISOPROF_TRY(Deliver(waiting_.entries.size()));
    ISOPROF_TRY(advance(head.position));
  }
  return {};
}

}  // namespace isoprof
