// The keys.
#include "cli/top/browser.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "outputs/destinations/run_files.h"

namespace isoprof {

Status Browser::OnWindow(std::shared_ptr<const RecordSource> window) {
  newest_ = std::move(window);
  return Ask();
}

Status Browser::OnKey(int key) {
  message_.clear();
  if (std::exchange(shows_help_, false) && key != 'q') return {};
  is_typing_ ? Type(key) : Press(key);
  return Ask();
}

Status Browser::Ask() {
  if ((!is_paused_ || !shown_) && shown_ != newest_) {
    shown_ = newest_;
    is_stale_ = true;
  }
  if (!shown_ || !std::exchange(is_stale_, false)) return {};
  ISOPROF_ASSIGN(sheet_, MakeSheet(*shown_, step().question));
  return {};
}

void Browser::Press(int key) {
  Question& question = step().question;
  const auto page = static_cast<ptrdiff_t>(page_);
  const auto all = std::ssize(sheet_.rows);
  switch (key >= 'A' && key <= 'Z' ? key - 'A' + 'a' : key) {
    case kUp:
    case 'k':
      return Move(-1);
    case kDown:
    case 'j':
      return Move(1);
    case kPageUp:
      return Move(-page);
    case kPageDown:
      return Move(page);
    case kHome:
      return step().chosen.clear();
    case kEnd:
      return Move(all);
    case kEnter:
    case kRight:
      return GoInto(question.neighbours.value_or(Neighbours::kCallees));
    case 'c':
      return GoInto(Neighbours::kCallers);
    case kLeft:
    case kErase:
    case kEscape:
      return GoBack();
    case '\t': {
      const size_t at = std::ranges::find(kTopGroups, question.by) - std::begin(kTopGroups);
      return Group(kTopGroups[(at + 1) % std::size(kTopGroups)]);
    }
    case '/':
      is_typing_ = true;
      return;
    case 'o':
      question.sort = question.sort == SortBy::kSelf ? SortBy::kTotal : SortBy::kSelf;
      is_stale_ = true;
      return;
    case 'n':
      question.shows_all_frames = !question.shows_all_frames;
      is_stale_ = true;
      return;
    case 'p':
    case ' ':
      is_paused_ = !is_paused_;
      return;
    case 's': {
      const Result<std::string> paths = Save();
      message_ = paths.ok() ? saved_.emplace_back("saved " + *paths) : paths.error().message;
      return;
    }
    case '?':
    case 'h':
      shows_help_ = true;
      return;
    case 'q':
      wants_to_quit_ = true;
      return;
    default:
      if (key >= '1' && key < '1' + std::ssize(kTopGroups)) Group(kTopGroups[key - '1']);
  }
}

void Browser::Type(int key) {
  constexpr size_t kLongestSearch = 200;
  std::string& search = step().question.search;
  if (key == kEnter || key == kEscape) is_typing_ = false;
  if (key == kEscape) search.clear();
  if (key == kErase && !search.empty())
    search.resize(WithoutCutCharacter({search.data(), search.size() - 1}).size());
  if (key >= ' ' && key < kUp && search.size() < kLongestSearch) search += static_cast<char>(key);
  step().chosen.clear();
  is_stale_ = true;
}

size_t Browser::ChosenRow() const {
  const auto row = std::ranges::find(sheet_.rows, path_.back().chosen, &SheetRow::key);
  return row == sheet_.rows.end() ? 0 : row - sheet_.rows.begin();
}

void Browser::Move(ptrdiff_t rows) {
  if (sheet_.rows.empty()) return;
  const ptrdiff_t to = static_cast<ptrdiff_t>(ChosenRow()) + rows;
  step().chosen = sheet_.rows[std::clamp<ptrdiff_t>(to, 0, std::ssize(sheet_.rows) - 1)].key;
}

void Browser::GoInto(Neighbours which) {
  if (sheet_.rows.empty()) return;
  const SheetRow& row = sheet_.rows[ChosenRow()];
  Question next = step().question;
  next.search.clear();
  if (row.is_function) {
    next.neighbours = which;
    next.function_key = row.key;
    next.function_name = row.name;
  } else if (row.filter && which == Neighbours::kCallees) {
    next.by = next.by == GroupBy::kCgroup ? GroupBy::kProcess : GroupBy::kFunction;
    next.filter = *row.filter;
  } else if (next.neighbours == Neighbours::kCallees && which == Neighbours::kCallers) {
    next.neighbours = which;
  } else {
    message_ =
        which == Neighbours::kCallers ? "Only a function has callers." : "This row leads nowhere.";
    return;
  }
  step().chosen = row.key;
  path_.push_back({next, next.neighbours ? next.function_name : row.name});
  is_stale_ = true;
}

void Browser::GoBack() {
  if (!step().question.search.empty()) {
    step().question.search.clear();
  } else if (path_.size() > 1) {
    path_.pop_back();
  }
  is_stale_ = true;
}

// It keeps the owner that was gone into.
void Browser::Group(GroupBy by) {
  while (step().question.neighbours) path_.pop_back();
  step().question.by = by;
  step().question.search.clear();
  step().chosen.clear();
  is_stale_ = true;
}

Result<std::string> Browser::Save() {
  if (!shown_) return Error{"There is nothing to save yet."};
  Filter filter = step().question.filter;
  if (step().question.neighbours && !step().question.function_name.starts_with('['))
    filter.focus = {step().question.function_name};
  const Result<Profile> profile = Profile::Load(*shown_, {filter});
  if (!profile.ok()) return Error{"There is nothing to save: no samples in this window."};
  if (!numbering_) {
    std::vector<std::string> paths;
    for (const Output& output : saves_.list()) paths.push_back(output.path);
    ISOPROF_ASSIGN(numbering_, Numbering::Start(paths, saves_.options()));
  }
  ISOPROF_ASSIGN(const auto recording, numbering_->Next());
  ISOPROF_TRY(profile->Replay(recording->writer()));
  ISOPROF_ASSIGN(const Written written, CommitRun(*recording, false));
  std::string paths;
  for (const Output& output : written.outputs) paths += (paths.empty() ? "" : ", ") + output.path;
  return paths;
}

}  // namespace isoprof
