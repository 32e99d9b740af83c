// Keeps what a VM has at the places of its code that captures show, for VMs whose frames cannot be
// told apart without that. A VM frees code and uses its room again. So a site serves a capture only
// once it has been read, or found unchanged, after that capture was taken; rooms.h has the details.
// One errand does so for all the captures that are held. The draining thread makes every call.
//
// A Surveyor does the reading, in the errands. It has
//   struct Question { uint64_t key; ... };
//   using Site = ...;  // a SurveyedSite
//   // Null if there is none. It may give `known` back, if that is still there.
//   std::shared_ptr<const Site> Answer(TargetMemory&, const Question&, const shared_ptr& known);
//   bool IsAlive(TargetMemory&);
//   // If it has this, it sees all the questions of an errand before it answers any.
//   void Prepare(TargetMemory&, const Question&);
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "base/flat_map.h"
#include "base/units.h"
#include "compat/clock.h"
#include "runtimes/survey/cached_memory.h"
#include "runtimes/survey/rooms.h"
#include "runtimes/vm_reader.h"

namespace isoprof {

// A reader asks for short rounds meanwhile. Code that is first sampled in a process's last round
// cannot be read any more, and of a brief process that would be a large part.
inline bool IsYoung(const VmHost& host, const ReaderRound& round) {
  constexpr int64_t kBrief = 400 * kMillisecond;
  return host.is_new() && round.now_ns - host.begin_ns() < kBrief;
}

// When a capture was taken, and since when its thread had had that stack.
struct Moment {
  int64_t time_ns;
  int64_t since_ns;
};

inline Moment MomentOf(const Capture& capture) {
  const isoprof_capture& header = capture.header;
  const bool has_waited = header.state == static_cast<uint8_t>(ThreadState::kBlocked);
  return {static_cast<int64_t>(header.time_ns),
          static_cast<int64_t>(header.time_ns - (has_waited ? header.weight : 0))};
}

template <typename Surveyor>
class Survey {
 public:
  using Question = typename Surveyor::Question;
  using Site = typename Surveyor::Site;

  Survey(VmHost& host, std::shared_ptr<const ByteSource> memory, std::shared_ptr<Surveyor> surveyor)
      : host_(host), memory_(std::move(memory)), surveyor_(std::move(surveyor)) {}

  // `ask()` makes the question for `key`, if that has to be asked.
  template <typename Ask>
  void Need(uint64_t key, int64_t time_ns, Ask ask) {
    Entry& entry = entries_[key];
    is_lacking_ = is_lacking_ || entry.until_ns < time_ns;
    latest_ns_ = std::max(latest_ns_, time_ns);
    if (entry.asked_ns >= time_ns) return;
    entry.asked_ns = INT64_MAX;
    next_.push_back({ask(), entry.site});
  }

  // As VmReader::Awaits(). `need()` passes the capture's sites to Need().
  template <typename NeedAll>
  const Errand* Awaits(const Capture& capture, NeedAll need) {
    if (answers_ && !answers_->is_over()) return answers_.get();
    if (answers_) TakeIn();
    // Only once for a capture, or one that fills it alone would ask without end.
    if (!has_room() &&
        std::exchange(cleared_for_ns_, capture.header.time_ns) != capture.header.time_ns) {
      entries_.Clear();
      next_.clear();
      bytes_ = 0;
    }
    is_lacking_ = false;
    need();
    if (is_lacking_) Send();
    return answers_.get();
  }

  // Whether Need() is of use: what waits behind a stuck errand must not grow without end.
  bool has_room() const { return entries_.size() < kMostSites && bytes_ < kMostBytes; }

  // A reader asks for short rounds meanwhile, since only the captures after the first sight of
  // such code have names.
  bool SawChurnAt(int64_t time_ns) const {
    return time_ns - rooms_.reused_ns() < 100 * kMillisecond;
  }

  // Null unless it is known what was there at that time.
  const Site* Find(uint64_t key, Moment moment) const {
    const auto [time_ns, since_ns] = moment;
    const Entry* entry = entries_.Find(key);
    if (!entry || time_ns < entry->from_ns || entry->until_ns < time_ns) return nullptr;
    if (since_ns >= entry->lapse_ns) return nullptr;
    // While the recorder lagged, code that it has never seen may have come and gone. But the first
    // captures always wait, and a thread that never wakes has no other.
    const bool was_read_late = time_ns < entry->first_read_ns - kMostLagOfRead;
    const bool is_excused = time_ns <= first_sent_ns_ && rooms_.reused_ns() == 0;
    return was_read_late && !is_excused ? nullptr : entry->site.get();
  }

  // For a site that Find() has given.
  LocationId LocationOf(uint64_t key) {
    Entry& entry = entries_[key];
    Tables& tables = host_.tables();
    if (!tables.IsCurrent(entry.location))
      entry.location = tables.Cache(DefineSite(*entry.site, tables));
    return entry.location.id;
  }

 private:
  static constexpr size_t kMostSites = 100'000;
  static constexpr size_t kMostBytes = 24 << 20;  // of their calls
  using Answer = std::shared_ptr<const Site>;

  struct Entry {
    Answer site;
    int64_t from_ns = 0;
    int64_t first_read_ns = 0;
    int64_t seen_ns = 0;
    int64_t until_ns = INT64_MIN;
    int64_t lapse_ns = INT64_MAX;  // after the process's end, the site serves only older stacks
    int64_t asked_ns = INT64_MIN;  // INT64_MAX until the question is sent
    CachedId location;
  };
  struct Asked {
    Question question;
    Answer known;
  };
  struct Answers {
    std::vector<Answer> sites;
    size_t bytes = 0;
    bool is_alive = false;
    int64_t read_ns = 0;  // when the reading ended
  };

  void Send() {
    sent_ns_ = std::max(MonotonicNow(), std::exchange(latest_ns_, 0));
    if (first_sent_ns_ == 0) first_sent_ns_ = sent_ns_;
    sent_ = std::make_shared<const std::vector<Asked>>(std::exchange(next_, {}));
    for (const Asked& asked : *sent_) entries_[asked.question.key].asked_ns = sent_ns_;
    answers_ = host_.files().Post([all = sent_, source = memory_, surveyor = surveyor_](
                                      const auto&) { return AnswerAll(*surveyor, source, *all); });
  }

  // Past its budgets, the rest is unknown.
  static Answers AnswerAll(Surveyor& surveyor, const std::shared_ptr<const ByteSource>& source,
                           const std::vector<Asked>& all) {
    constexpr uint64_t kReadsOfSite = 64 << 20, kReadsOfAll = uint64_t{8} << 30;
    TargetMemory memory = Cached(source);
    Answers answers{std::vector<Answer>(all.size())};
    uint64_t spent = 0;
    const auto for_each = [&](auto read) {
      for (size_t i = 0; i < all.size() && spent < kReadsOfAll && answers.bytes < kMostBytes; ++i) {
        memory.Allow(kReadsOfSite);
        read(i);
        spent += kReadsOfSite - std::min(memory.allowance(), kReadsOfSite);
      }
    };
    if constexpr (requires { &Surveyor::Prepare; })
      for_each([&](size_t i) { surveyor.Prepare(memory, all[i].question); });
    for_each([&](size_t i) {
      Answer& site = answers.sites[i] = surveyor.Answer(memory, all[i].question, all[i].known);
      if (site && site != all[i].known) answers.bytes += OwnBytesOf(*site);
    });
    TargetMemory fresh(source);
    fresh.Allow(kReadsOfSite);
    answers.is_alive = surveyor.IsAlive(fresh);
    answers.read_ns = MonotonicNow();
    return answers;
  }

  void TakeIn() {
    constexpr int64_t kLately = 200 * kMillisecond, kJustNow = 25 * kMillisecond;
    const auto done = std::exchange(answers_, nullptr);
    Answers* answers = done->result();
    if (answers) bytes_ += answers->bytes;
    for (size_t i = 0; i < sent_->size(); ++i) {
      Entry& entry = entries_[(*sent_)[i].question.key];
      Answer site = answers ? std::move(answers->sites[i]) : nullptr;
      const int64_t unseen_ns = entry.site ? sent_ns_ - entry.seen_ns : INT64_MAX;
      const auto [from_ns, until_ns, first_read_ns] =
          site ? rooms_.See(*site, sent_ns_, std::max(sent_ns_, answers->read_ns))
               : Rooms::Span{0, sent_ns_};
      entry.until_ns = until_ns;
      if (entry.asked_ns != INT64_MAX) entry.asked_ns = until_ns;
      if (site) {
        entry.seen_ns = sent_ns_;
        entry.lapse_ns = INT64_MAX;
      }
      if (site && entry.site && site->identity == entry.site->identity) continue;
      // It has gone, and there was no time for other code to come and go.
      const bool has_ended = answers && !answers->is_alive;
      // A recorder that lags notices few of the reuses, so it looks far back.
      const bool is_calm = has_ended && (rooms_.reused_ns() == 0 ||
                                         entry.seen_ns - rooms_.reused_ns() > 2 * kSecond);
      if ((has_ended || !site) && unseen_ns < (is_calm ? kLately : kJustNow)) continue;
      // A long wait may end just before its process. Its stack is from when it was last swept.
      if (is_calm && !site) {
        entry.lapse_ns = entry.seen_ns + kLately;
        continue;
      }
      entry.from_ns = from_ns;
      entry.first_read_ns = first_read_ns;
      entry.site = std::move(site);
      entry.location = {};
    }
    sent_ = nullptr;
  }

  VmHost& host_;
  const std::shared_ptr<const ByteSource> memory_;
  const std::shared_ptr<Surveyor> surveyor_;  // the errands' alone
  FlatMap<Entry> entries_;
  Rooms rooms_;
  std::vector<Asked> next_;
  size_t bytes_ = 0;
  uint64_t cleared_for_ns_ = 0;
  bool is_lacking_ = false;
  int64_t latest_ns_ = 0;
  std::shared_ptr<const std::vector<Asked>> sent_;
  int64_t first_sent_ns_ = 0;
  int64_t sent_ns_ = 0;
  std::shared_ptr<Pending<Answers>> answers_;
};

}  // namespace isoprof
