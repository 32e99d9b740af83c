#include "profile/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>
#include <string>

#include "base/text.h"
#include "base/units.h"
#include "profile/bounds.h"
#include "profile/choices.h"

namespace isoprof {
namespace {

NameChoices IsolateChoices(const ProfileTables& tables) {
  NameChoices choices{"--isolate", tables.isolates.size()};
  for (const Isolate& isolate : std::span(tables.isolates).subspan(1))
    choices.all.push_back({isolate.id, tables.strings[isolate.name]});
  return choices;
}

// A process is chosen as all of its threads.
NameChoices ThreadChoices(const ProfileTables& tables, std::string_view flag,
                          StringId Thread::*name, uint32_t Thread::*number) {
  NameChoices choices{flag, tables.threads.size()};
  for (const Thread& thread : std::span(tables.threads).subspan(1))
    choices.all.push_back(
        {thread.id, tables.strings[thread.*name], std::to_string(thread.*number)});
  return choices;
}

// A group is chosen by the path, or by the last name, of itself or of any group above it.
NameChoices CgroupChoices(const ProfileTables& tables, const std::set<StringId>& cgroups) {
  NameChoices choices{"--cgroup", tables.strings.size()};
  for (const StringId id : cgroups) {
    std::string_view path = tables.strings[id];
    do {
      choices.all.push_back({id, path, std::string(BaseName(path))});
      path = path.substr(0, path.rfind('/'));
    } while (path.find('/') != path.npos);
  }
  return choices;
}

NameChoices TagChoices(const ProfileTables& tables, std::string_view flag,
                       const std::set<StringId>& tags) {
  NameChoices choices{flag, tables.strings.size()};
  for (const StringId tag : tags) choices.all.push_back({tag, tables.strings[tag]});
  return choices;
}

NameChoices FunctionChoices(const ProfileTables& tables, std::string_view flag) {
  NameChoices choices{flag, tables.functions.size(), {}, true};
  for (FunctionId id = 1; id < tables.functions.size(); ++id) {
    const CodeName code = NameOfFunction(tables, id);
    choices.all.push_back({id, code.function, std::string(code.label), code.file});
  }
  return choices;
}

// One list of a filter, and what its values can choose from.
struct Dimension {
  const std::vector<std::string>& values;
  IdSet Selection::*set;
  NameChoices choices;
  std::string_view none = {};  // what reports call id 0
};

std::vector<Dimension> Dimensions(const Filter& filter, const Catalog& catalog) {
  const ProfileTables& tables = catalog.tables;
  std::vector<Dimension> used;
  const auto add = [&](Dimension dimension) {
    if (!dimension.values.empty()) used.push_back(std::move(dimension));
  };
  add({filter.isolates, &Selection::isolates, IsolateChoices(tables), kNoIsolate});
  add({filter.threads, &Selection::threads,
       ThreadChoices(tables, "--thread", &Thread::name, &Thread::tid)});
  add({filter.processes, &Selection::threads,
       ThreadChoices(tables, "--process", &Thread::process_name, &Thread::pid)});
  add({filter.cgroups, &Selection::cgroups, CgroupChoices(tables, catalog.cgroups), kUnknownOwner});
  add({filter.titles, &Selection::titles, TagChoices(tables, "--title", catalog.titles),
       kUnknownOwner});
  add({filter.vm_tags, &Selection::vm_tags, TagChoices(tables, "--vm-tag", catalog.vm_tags),
       kNoTag});
  add({filter.user_tags, &Selection::user_tags, TagChoices(tables, "--user-tag", catalog.user_tags),
       kNoTag});
  return used;
}

Status SelectOwners(const Filter& filter, const Catalog& catalog, Selection& selection) {
  for (Dimension& dimension : Dimensions(filter, catalog)) {
    const auto names_none = [&](const std::string& value) {
      return !dimension.none.empty() && AsciiLower(Trim(value)) == dimension.none;
    };
    if (std::ranges::any_of(dimension.values, names_none))
      dimension.choices.all.push_back({0, dimension.none});
    ISOPROF_ASSIGN(std::vector<bool> chosen, dimension.choices.Choose(dimension.values));
    IdSet& set = selection.*dimension.set;
    for (uint32_t id = 0; id < chosen.size(); ++id) chosen[id] = chosen[id] && set.Has(id);
    set.chosen = std::move(chosen);
  }
  const ProfileTables& tables = catalog.tables;
  if (filter.isolate_handle != 0) {
    std::vector<bool> chosen;
    for (const Isolate& isolate : tables.isolates) {
      chosen.push_back(isolate.handle == filter.isolate_handle &&
                       selection.isolates.Has(isolate.id));
    }
    selection.isolates.chosen = std::move(chosen);
  }
  if (filter.skips_waits_of_shells) {
    for (const Thread& thread : tables.threads)
      selection.threads_when_blocked.chosen.push_back(tables.strings[thread.process_name] != "sh");
  }
  return {};
}

Status SelectStates(const Filter& filter, const RunInfo& info, Selection& selection) {
  if (filter.states.empty()) return {};
  selection.states.chosen.resize(kActivities);
  for (const Activity state : filter.states) {
    if (info.mode != Mode::kWall && (state == Activity::kBlocked || state == Activity::kWaiting)) {
      return Error{fmt::format(
          "--state {} matches nothing, since this is a recording of {}; record with --mode wall",
          kActivityNames[static_cast<size_t>(state)], MeasureName(info))};
    }
    selection.states.chosen[static_cast<size_t>(state)] = true;
  }
  return {};
}

// The time without a mutator has an isolate and a process, and no thread, tag or stack.
void SelectIdleTime(const Filter& filter, const ProfileTables& tables, Selection& selection) {
  const bool may_pass = filter.threads.empty() && filter.vm_tags.empty() &&
                        filter.user_tags.empty() && filter.cgroups.empty() &&
                        filter.titles.empty() && filter.spans.empty() && filter.focus.empty() &&
                        selection.states.Has(static_cast<uint32_t>(Activity::kIdle));
  std::set<uint32_t> pids;
  for (const Thread& thread : tables.threads) {
    if (selection.threads.Has(thread.id)) pids.insert(thread.pid);
  }
  for (const Isolate& isolate : tables.isolates) {
    selection.idle_isolates.chosen.push_back(
        may_pass && isolate.id != 0 && selection.isolates.Has(isolate.id) &&
        (filter.processes.empty() || pids.contains(isolate.pid)));
  }
}

Status SelectFunctions(const Filter& filter, const ProfileTables& tables, Selection& selection) {
  if (!filter.focus.empty()) {
    ISOPROF_ASSIGN(selection.focused, FunctionChoices(tables, "--focus").Choose(filter.focus));
    std::vector<bool>& stacks = selection.stacks.chosen;
    stacks.resize(tables.stacks.size());
    for (const Stack& stack : tables.stacks) {
      stacks[stack.id] =
          stacks[stack.caller] || std::ranges::any_of(tables.locations[stack.location].frames,
                                                      [&](const ProfileFrame& frame) {
                                                        return selection.focused[frame.function];
                                                      });
    }
  }
  if (filter.hidden.empty()) return {};
  const NameChoices choices = FunctionChoices(tables, "--hide");
  for (const std::string& value : filter.hidden) {
    // It is no error, so that one list of such names serves for many recordings.
    ISOPROF_ASSIGN(const bool names_any, choices.Mark(value, selection.hidden));
    if (!names_any) selection.notes.push_back("--hide '" + ValidUtf8(value) + "' hides nothing.");
  }
  return {};
}

Status SelectSpans(const Filter& filter, const ProfileTables& tables, const SpanList& list,
                   Selection& selection) {
  if (filter.spans.empty()) return {};
  // A suspended span is both spans and async work. Its name then stands for the stretches that ran.
  std::vector<bool> is_used(2 * list.names.size());
  for (const Span& span : list.spans) is_used[span.group()] = true;
  NameChoices choices{"--span", is_used.size()};
  std::deque<std::string> suffixed;
  for (uint32_t group = 0; group < is_used.size(); ++group) {
    const std::string_view name = list.names[group / 2];
    if (!is_used[group]) continue;
    const bool is_second = group % 2 == 1 && is_used[group - 1];
    choices.all.push_back(
        {group, is_second ? suffixed.emplace_back(std::string(name) + " (async)") : name});
  }
  ISOPROF_ASSIGN(const auto chosen, choices.Choose(filter.spans));
  for (uint32_t id = 0; id < list.names.size(); ++id) {
    if (chosen[2 * size_t{id}] || chosen[2 * size_t{id} + 1])
      selection.span_names.emplace_back(list.names[id]);
  }
  SpanCover& cover = selection.spans.emplace(std::make_shared<const Strands>(tables));
  for (const Span& span : list.spans) {
    if (chosen[span.group()]) cover.Add(span);
  }
  for (const Span& span : list.spans) {
    const Event work{.time_ns = span.begin_ns,
                     .duration_ns = span.duration_ns(),
                     .thread = span.thread,
                     .isolate = span.isolate};
    if (span.is_async && cover.Holds(work))
      selection.async_edges.insert({{span.async_id, span.begin_ns}, {span.async_id, span.end_ns}});
  }
  return {};
}

std::string Length(const RunInfo& info) {
  return "the recording is " + FormatDuration(info.end_ns - info.start_ns) + " long";
}

}  // namespace

bool Selection::Clip(Event& event) const {
  int64_t end = BoundEnd(event.time_ns, event.duration_ns);
  event.duration_ns = 0;
  if (end == event.time_ns) return HasTime(end);
  event.time_ns = std::max(event.time_ns, from_ns);
  end = std::min(end, to_ns);
  event.duration_ns = end - event.time_ns;
  return event.duration_ns > 0;
}

Result<Selection> Select(const Filter& filter, const Catalog& catalog, const SpanList& spans) {
  const RunInfo& info = catalog.info;
  Selection selection;
  ISOPROF_TRY(SelectOwners(filter, catalog, selection));
  ISOPROF_TRY(SelectStates(filter, info, selection));
  ISOPROF_TRY(SelectFunctions(filter, catalog.tables, selection));
  ISOPROF_TRY(SelectSpans(filter, catalog.tables, spans, selection));
  SelectIdleTime(filter, catalog.tables, selection);
  selection.is_of_live = filter.live;
  if (filter.live && info.measure.event != kAllocationsEvent)
    return Error{"--live takes a recording that was made with --event allocations"};
  if (filter.from_ns) selection.from_ns = info.start_ns + BoundTime(*filter.from_ns);
  if (filter.to_ns) selection.to_ns = info.start_ns + BoundTime(*filter.to_ns);
  if (selection.to_ns <= selection.from_ns) {
    return Error{"the time range matches nothing, as --to is not after --from; " + Length(info)};
  }
  if (filter.window_ns) {
    selection.from_ns = filter.window_ns->first;
    selection.to_ns = filter.window_ns->second;
  }
  return selection;
}

Status CheckAnythingSelected(const Filter& filter, const Catalog& catalog,
                             const ProfileTotals& totals) {
  const bool by_name = filter.HasNames();
  const bool by_time = filter.from_ns || filter.to_ns;
  // A kind of record is no match for a filter that does not apply to it.
  if (totals.samples != 0 || (!filter.SelectsSamplesOnly() && totals.events != 0) ||
      !totals.idle_ns.empty() || (!by_name && (totals.lost != 0 || !by_time))) {
    return {};
  }
  std::string message = by_name ? "the filter matches nothing" : "the time range matches nothing";
  for (const Dimension& dimension : Dimensions(filter, catalog)) {
    message += fmt::format("; for {} {}", dimension.choices.flag, dimension.choices.WhatThereIs());
  }
  if (filter.live) message += "; all may have been freed by the end, so look earlier with --to";
  if (!filter.states.empty()) message += "; --by state shows the states that there are";
  if (by_time) message += "; " + Length(catalog.info);
  return Error{message};
}

}  // namespace isoprof
