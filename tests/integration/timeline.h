// Every sample and event of a recording, and of a Chrome trace, with their names spelled out.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/records.h"
#include "tests/integration/harness.h"

namespace isoprof::test {

struct Placed {
  int64_t time_ns = 0;
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string thread;
  std::string isolate;
  Role role = Role::kNone;
};

struct InterpretedFrame {
  std::string name;
  std::string file;
  uint32_t line = 0;
  uint32_t function_line = 0;
};

struct NamedSample : Placed {
  FoldedStack stack;
  std::string vm_tag;
  std::string user_tag;
  ThreadState state = ThreadState::kRunning;
  int pace = 0;
  std::vector<InterpretedFrame> interpreted;  // the root first
};

struct NamedEvent : Placed {
  EventKind kind = EventKind::kSpan;
  std::string stream;
  std::string name;
  int64_t end_ns = 0;
  bool unfinished = false;
  double value = 0;
  std::map<std::string, std::string> arguments;
};

struct Timeline {
  int64_t start_ns = 0;
  std::vector<NamedSample> samples;  // both in order of time
  std::vector<NamedEvent> events;
  std::map<std::string, uint64_t> tallies;  // only "api.*" and "timeline.*"

  std::vector<NamedSample> SamplesIn(const std::string& function) const;
  std::vector<NamedEvent> Events(const std::string& name) const;
};
Timeline ReadTimeline(const std::string& recording);

// For each track of a Chrome trace that has spans, how many it has of each name.
using SpansByTrack = std::map<std::string, std::map<std::string, int>>;
SpansByTrack ReadSpansByTrack(const std::string& trace);

// The values that a field takes.
template <typename Item, typename Field>
auto Distinct(const std::vector<Item>& items, Field field) {
  std::set<std::remove_cvref_t<decltype(items.front().*field)>> values;
  for (const Item& item : items) values.insert(item.*field);
  return values;
}

}  // namespace isoprof::test
