// Finds a Dart VM's layout, gives it its recipe, and reads the labels of its user tags. The
// draining thread makes every call.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "runtimes/dart/tick.h"
#include "runtimes/hosted_reader.h"
#include "runtimes/opened_memory.h"

namespace isoprof::dart {

class Isolates {
 public:
  struct Running {
    uint64_t thread = 0;
    RuntimeIsolate isolate;
    std::string user_tag;  // empty for the default one
  };

  Isolates(VmHost& host, bool has_jit);

  void Foresee(const Capture& capture);
  const Errand* Awaits(const Capture& capture, CodeMap& code);

  // Null until it has been found.
  const Layout* layout() const { return layout_ ? &*layout_ : nullptr; }
  std::shared_ptr<const ByteSource> memory() const { return memory_.source(); }
  Tick TickOf(const Capture& capture) const;
  // Null if it has none. `runs_dart` says whether the stack has frames of Dart. The result is valid
  // until the next call.
  const Running* RunningIn(const Capture& capture, const Tick& tick, bool runs_dart);
  void OnThreadExit(uint32_t tid) { last_.erase(tid); }
  // Why no sample has an isolate; empty if any may have.
  std::string Trouble() const;

 private:
  using TagKey = std::pair<uint64_t, uint64_t>;  // a port and an id
  struct Label {
    std::string text;
    int64_t read_ns = 0;
  };
  struct Late {
    uint32_t tid = 0;
    uint64_t time_ns = 0;
    std::shared_ptr<Pending<std::vector<uint64_t>>> findings;
  };

  std::span<const uint64_t> FoundAtTick(const Capture& capture) const;
  bool HasTick(const Capture& capture) const { return !FoundAtTick(capture).empty(); }
  SearchTick SearchTickOf(const Capture& capture) const;
  std::string UserTagOf(const Tick& tick) const;
  void CheckLayout(const Capture& capture, CodeMap& code);
  void TakeIn(const std::optional<Layout>& found);
  const Errand* ReadLate(const Capture& capture);
  bool IsReadLate(const Capture& capture) const;
  const Errand* Search(const Capture& capture, CodeMap& code);
  const Errand* ReadLabel(const Capture& capture);

  VmHost& host_;
  const bool has_jit_;
  OpenedMemory memory_;
  const uint64_t search_recipe_;
  std::set<uint64_t> recipes_;  // the others
  std::set<uint64_t> thread_pointers_;
  bool has_new_thread_ = false;
  Attempts on_copies_;
  Attempts on_threads_;
  std::shared_ptr<Pending<std::optional<Layout>>> searching_;
  std::optional<Layout> layout_;
  int failed_copies_ = 0;
  int64_t checked_until_ns_ = 0;  // earlier captures say nothing new about the layout
  int misses_ = 0;
  int restarts_ = 0;
  bool has_seen_isolate_ = false;

  std::map<uint32_t, Running> last_;  // by tid
  std::optional<Late> late_;
  std::map<TagKey, Label> labels_;
  TagKey asked_;
  std::shared_ptr<Pending<std::string>> reading_;
};

}  // namespace isoprof::dart
