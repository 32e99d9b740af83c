#include "profile/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>

#include "base/text.h"
#include "base/units.h"
#include "profile/bounds.h"

namespace isoprof {
namespace {

struct Choice {
  uint32_t id = 0;
  std::string_view name;
  std::string number;  // a thread's tid
};

// One list of a filter, and what its values can choose from.
struct Dimension {
  std::string_view flag;
  const std::vector<std::string>& values;
  IdSet Selection::*set;
  size_t id_count;
  std::vector<Choice> choices;
};

std::vector<Dimension> Dimensions(const Filter& filter, const Catalog& catalog) {
  const ProfileTables& tables = catalog.tables;
  Dimension isolates{"--isolate", filter.isolates, &Selection::isolates, tables.isolates.size()};
  Dimension threads{"--thread", filter.threads, &Selection::threads, tables.threads.size()};
  Dimension vm_tags{"--vm-tag", filter.vm_tags, &Selection::vm_tags, tables.strings.size()};
  Dimension user_tags{"--user-tag", filter.user_tags, &Selection::user_tags, tables.strings.size()};
  for (const Isolate& isolate : tables.isolates) {
    if (isolate.id != 0) isolates.choices.push_back({isolate.id, tables.strings[isolate.name]});
  }
  for (const Thread& thread : tables.threads) {
    if (thread.id == 0) continue;
    threads.choices.push_back({thread.id, tables.strings[thread.name], std::to_string(thread.tid)});
  }
  for (const StringId tag : catalog.vm_tags) vm_tags.choices.push_back({tag, tables.strings[tag]});
  for (const StringId tag : catalog.user_tags) {
    user_tags.choices.push_back({tag, tables.strings[tag]});
  }
  std::vector<Dimension> used;
  for (Dimension* dimension : {&isolates, &threads, &vm_tags, &user_tags}) {
    if (!dimension->values.empty()) used.push_back(std::move(*dimension));
  }
  return used;
}

std::string Label(const Choice& choice) {
  if (choice.number.empty()) return std::string(choice.name);
  return fmt::format("{} ({})", choice.name, choice.number);
}

std::string WhatThereIs(const Dimension& dimension) {
  if (dimension.choices.empty()) return "there are none in this recording";
  std::set<std::string> labels;
  for (const Choice& choice : dimension.choices) labels.insert(Label(choice));
  constexpr size_t kMostListed = 40;
  std::string text = "there are: ";
  size_t listed = 0;
  for (const std::string& label : labels) {
    if (listed == kMostListed)
      return text + " and " + FormatCount(labels.size() - listed) + " more";
    if (listed++ != 0) text += ", ";
    text += Printable(label);
  }
  return text;
}

bool Choose(const Dimension& dimension, const std::string& value, IdSet& set) {
  const auto choose_where = [&](const auto& matches) {
    bool any = false;
    for (const Choice& choice : dimension.choices) {
      if (matches(choice)) set.chosen[choice.id] = any = true;
    }
    return any;
  };
  const std::string exact = ValidUtf8(value);
  const std::string loose = AsciiLower(Trim(exact));
  return choose_where([&](const Choice& choice) {
           return choice.name == exact || (!loose.empty() && choice.number == loose);
         }) ||
         choose_where([&](const Choice& choice) {
           return AsciiLower(Trim(choice.name)) == loose || AsciiLower(Label(choice)) == loose;
         });
}

std::string Length(const RunInfo& info) {
  return "the recording is " + FormatDuration(info.end_ns - info.start_ns) + " long";
}

}  // namespace

Result<Selection> Select(const Filter& filter, const Catalog& catalog) {
  Selection selection;
  for (const Dimension& dimension : Dimensions(filter, catalog)) {
    IdSet& set = selection.*dimension.set;
    set.chosen.resize(dimension.id_count);
    for (const std::string& value : dimension.values) {
      if (Choose(dimension, value, set)) continue;
      return Error{fmt::format("{} '{}' matches nothing; {}", dimension.flag, Printable(value),
                               WhatThereIs(dimension))};
    }
  }
  if (filter.isolate_handle != 0) {
    std::vector<bool> chosen;
    for (const Isolate& isolate : catalog.tables.isolates) {
      chosen.push_back(isolate.handle == filter.isolate_handle &&
                       selection.isolates.Has(isolate.id));
    }
    selection.isolates.chosen = std::move(chosen);
  }
  if (filter.skips_waits_of_shells) {
    for (const Thread& thread : catalog.tables.threads)
      selection.threads_when_blocked.chosen.push_back(catalog.tables.strings[thread.process_name] !=
                                                      "sh");
  }
  const RunInfo& info = catalog.info;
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
  const bool by_tag = !filter.vm_tags.empty() || !filter.user_tags.empty();
  const bool by_thread = by_tag || !filter.threads.empty();
  const bool by_name = by_thread || !filter.isolates.empty();
  const bool by_time = filter.from_ns || filter.to_ns;
  // A kind of record is no match for a filter that does not apply to it.
  if (totals.samples != 0 || (!by_tag && totals.events != 0) ||
      (!by_thread && !totals.idle_ns.empty()) || (!by_name && (totals.lost != 0 || !by_time))) {
    return {};
  }
  std::string message = by_name ? "the filter matches nothing" : "the time range matches nothing";
  for (const Dimension& dimension : Dimensions(filter, catalog)) {
    message += fmt::format("; for {} {}", dimension.flag, WhatThereIs(dimension));
  }
  if (by_time) message += "; " + Length(catalog.info);
  return Error{message};
}

}  // namespace isoprof
