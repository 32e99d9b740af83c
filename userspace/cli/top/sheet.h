// What `top` shows of one window: a heading, and rows that each lead to another question.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/record_sink.h"
#include "profile/neighbours.h"
#include "report/table.h"

namespace isoprof {

// Those that --by and the keys choose from.
inline constexpr GroupBy kTopGroups[] = {GroupBy::kFunction, GroupBy::kIsolate, GroupBy::kProcess,
                                         GroupBy::kThread,   GroupBy::kCgroup,  GroupBy::kTitle};

struct Question {
  GroupBy by = GroupBy::kFunction;
  Filter filter;
  // In place of `by`, the neighbours of the function that has this key and name.
  std::optional<Neighbours> neighbours;
  std::string function_key;
  std::string function_name;
  std::string search;  // a part of what a row shows, or a /pattern/
  SortBy sort = SortBy::kSelf;
  bool shows_all_frames = false;  // else a stack with script frames has only those
};

struct SheetRow {
  std::string key;  // the same in each window
  std::string name;
  Cells cells;
  // A row of an owner leads to these samples. One without is a function's, or leads nowhere.
  std::optional<Filter> filter;
  bool is_function = false;
};

struct Sheet {
  std::vector<std::string> heading;
  std::vector<Column> columns;
  std::vector<SheetRow> rows;
  std::string why_empty;
};

Result<Sheet> MakeSheet(const RecordSource& window, const Question& question);

// The titles, and then `count` rows from `first` on, a line each.
std::string TableOf(const Sheet& sheet, size_t first, size_t count, size_t width);

}  // namespace isoprof
