#include "profile/span_walk.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "profile/event_rules.h"
#include "profile/packed_event.h"
#include "profile/time_order.h"
#include "profile/walker.h"

namespace isoprof {
namespace {

class AsyncPairer {
 public:
  AsyncPairer(const ProfileTables& tables, const SpanVisitor& visit)
      : tables_(tables), visit_(visit) {}

  // Events must come in the order of their times.
  void Add(const Event& event) {
    const AsyncKey key = AsyncKeyOf(open_, tables_.threads[event.thread].pid, event);
    if (event.kind == EventKind::kAsyncBegin) {
      begins_ns_.insert(begins_ns_.end(), event.time_ns);
      return PackEvent(open_[key].emplace_back(), event);
    }
    const auto nested = open_.find(key);
    if (nested == open_.end()) return;
    Close(nested->second.back(), event);
    nested->second.pop_back();
    if (nested->second.empty()) open_.erase(nested);
  }

  int64_t earliest_open_ns() const { return begins_ns_.empty() ? INT64_MAX : *begins_ns_.begin(); }

  void Finish(int64_t end_ns) {
    for (const auto& [key, nested] : open_) {
      for (const std::string& begin : nested) Close(begin, {.unfinished = true, .time_ns = end_ns});
    }
  }

 private:
  void Close(const std::string& begin, const Event& end) {
    Event work = UnpackEvent(begin, arguments_);
    begins_ns_.erase(begins_ns_.find(work.time_ns));
    arguments_.insert(arguments_.end(), end.arguments.begin(), end.arguments.end());
    work.arguments = arguments_;
    work.duration_ns = end.time_ns - work.time_ns;
    work.unfinished = end.unfinished;
    visit_(work);
  }

  const ProfileTables& tables_;
  const SpanVisitor& visit_;
  std::map<AsyncKey, std::vector<std::string>> open_;  // packed begins, the innermost last
  std::multiset<int64_t> begins_ns_;
  std::vector<Argument> arguments_;
};

// `horizon` is as in a FullVisitor, and may be empty.
Status FindSpans(const RecordSource& source, const Catalog& catalog, const Selection& selection,
                 const ProfileOptions& options, const SpanVisitor& visit,
                 const std::function<void(int64_t)>& horizon) {
  const SpanVisitor select = [&](Event span) {
    if (selection.HasOwnerOf(span) && (!selection.spans || selection.spans->Holds(span)) &&
        selection.Clip(span)) {
      visit(span);
    }
  };
  // An end may lie outside the filter, so the pairs are made first.
  AsyncPairer pairer(catalog.tables, select);
  const ProfileVisitor in_order{.event = [&](const Event& event) { pairer.Add(event); }};
  TimeOrder order(in_order, options.scratch, Cores::kOne);
  const ProfileVisitor collector = order.Collector().records;
  FullVisitor visitor{.progress = options.progress, .carries_counters = false};
  visitor.horizon = [&](int64_t time_ns) {
    if (order.Release(time_ns) && horizon) horizon(std::min(time_ns, pairer.earliest_open_ns()));
  };
  visitor.records.event = [&](const Event& event) {
    if (event.kind == EventKind::kSpan) select(event);
    if (event.kind == EventKind::kAsyncBegin || event.kind == EventKind::kAsyncEnd)
      collector.event(event);
  };
  ISOPROF_TRY(WalkSource(source, catalog, Selection(), visitor));
  ISOPROF_TRY(order.Finish());
  pairer.Finish(catalog.info.end_ns);
  return {};
}

}  // namespace

Status WalkSourceSpans(const RecordSource& source, const Catalog& catalog,
                       const Selection& selection, const ProfileOptions& options,
                       const SpanVisitor& visit) {
  return FindSpans(source, catalog, selection, options, visit, nullptr);
}

Status WalkSourceSpansInOrder(const RecordSource& source, const Catalog& catalog,
                              const Selection& selection, const ProfileOptions& options,
                              const SpanVisitor& visit) {
  const ProfileVisitor visitor{.event = visit};
  TimeOrder order(visitor, options.scratch, options.cores);
  const FullVisitor collector = order.Collector();
  ISOPROF_TRY(
      FindSpans(source, catalog, selection, options, collector.records.event, collector.horizon));
  return order.Finish();
}

}  // namespace isoprof
