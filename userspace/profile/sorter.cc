#include "profile/sorter.h"

#include <algorithm>
#include <cstring>
#include <queue>
#include <tuple>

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

bool Sorter::Entry::operator<(const Entry& other) const {
  return std::tie(time_ns, other.duration_ns, position) <
         std::tie(other.time_ns, duration_ns, other.position);
}

void Sorter::Add(int64_t time_ns, int64_t duration_ns, std::string_view item) {
  if (!status_.ok()) return;
  entries_.push_back({time_ns, duration_ns, items_.size(), item.size()});
  items_ += item;
  if (make_scratch_ && items_.size() + entries_.size() * sizeof(Entry) >= memory_)
    status_ = Spill();
}

Status Sorter::Spill() {
  if (!scratch_) {
    ISOPROF_ASSIGN(scratch_, make_scratch_());
  }
  std::sort(entries_.begin(), entries_.end());
  run_bounds_.push_back(run_bounds_.back() + items_.size() + entries_.size() * sizeof(Entry));
  std::string piece;
  for (const Entry& entry : entries_) {
    piece.append(reinterpret_cast<const char*>(&entry), sizeof entry);
    piece.append(items_, entry.position, entry.size);
    if (piece.size() < kLargestTransfer && &entry != &entries_.back()) continue;
    ISOPROF_TRY(scratch_->Write(piece));
    piece.clear();
  }
  entries_.clear();
  items_.clear();
  return {};
}

Status Sorter::Drain(const std::function<void(std::string_view)>& visit) {
  ISOPROF_TRY(status_);
  if (scratch_) {
    ISOPROF_TRY(Spill());
    entries_.shrink_to_fit();
    items_.shrink_to_fit();
    return Merge(visit);
  }
  std::sort(entries_.begin(), entries_.end());
  for (const Entry& entry : entries_) {
    visit(std::string_view(items_).substr(entry.position, entry.size));
  }
  return {};
}

Status Sorter::Merge(const std::function<void(std::string_view)>& visit) {
  const size_t count = run_bounds_.size() - 1;
  const size_t transfer = std::clamp(memory_ / count, kSmallestTransfer, kLargestTransfer);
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
    visit(item);
    ISOPROF_TRY(advance(head.position));
  }
  return {};
}

}  // namespace isoprof
