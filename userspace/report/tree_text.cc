#include "report/tree_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "base/units.h"
#include "profile/libraries.h"
#include "report/table.h"

namespace isoprof {
namespace {

using Tree = std::vector<TreeRow>;

// A chain of calls that neither branch nor take time of their own keeps only its ends.
struct ChainRule {
  size_t longest;
  size_t first;  // how many links are kept at each end
  size_t last;
};
constexpr ChainRule kTrunkRule{5, 1, 2};  // for one that starts at a root
constexpr ChainRule kBranchRule{12, 3, 4};
// Deeper branches show only their innermost lines, so that names keep their room.
constexpr size_t kMostBranchLines = 10;

// The parent of a row that is kept must be kept.
Tree Keep(const Tree& tree, const std::vector<bool>& keep) {
  Tree kept;
  std::vector<uint32_t> position(tree.size());
  for (size_t index = 0; index < tree.size(); ++index) {
    if (!keep[index]) continue;
    position[index] = static_cast<uint32_t>(kept.size());
    kept.push_back(tree[index]);
    if (tree[index].parent != kNoParent) kept.back().parent = position[tree[index].parent];
  }
  return kept;
}

Tree CallsOfAtLeast(const Tree& tree, int64_t least) {
  std::vector<bool> keep;
  for (const TreeRow& row : tree) {
    const bool marker = row.parent == kNoParent && row.code.kind == FrameKind::kMarker;
    keep.push_back(marker || row.cost.total >= least);
  }
  return Keep(tree, keep);
}

// The first of a program's own scripts under a library is what a reader looks for.
bool EntersOwnScripts(const Tree& tree, size_t index) {
  const auto is_own = [&](size_t at) {
    return IsScript(tree[at].code.kind) && !IsLibrary(tree[at].code);
  };
  return is_own(index) && tree[index].parent != kNoParent && !is_own(tree[index].parent);
}

std::string Label(const TreeRow& row) {
  if (row.repeats == 1) return std::string(NameBesidePlace(row.code));
  return fmt::format("{} (up to {} deep)", NameBesidePlace(row.code), FormatCount(row.repeats));
}

// One row that stands for tree[begin, end), which is a chain.
std::pair<Cost, std::string> SumUpChain(const Tree& tree, size_t begin, size_t end) {
  constexpr size_t kMostNames = 3;
  Cost cost{.total = tree[begin].cost.total};
  uint64_t frames = 0;
  std::vector<std::string_view> names;
  for (size_t index = begin; index < end; ++index) {
    const TreeRow& row = tree[index];
    cost.self += row.cost.self;
    frames += row.repeats;
    if (names.size() <= kMostNames && !std::count(names.begin(), names.end(), row.code.function)) {
      names.push_back(row.code.function);
    }
  }
  std::string label = fmt::format("[{} more frames", FormatCount(frames));
  for (size_t at = 0; at < names.size(); ++at) {
    label += fmt::format("{} {}", at ? "," : ":", at < kMostNames ? names[at] : "…");
  }
  return {cost, label + "]"};
}

// Draws the lines to the left of each row in turn. An only child stands right below its parent,
// so that a stack of any depth needs room only where it branches.
class Branches {
 public:
  explicit Branches(const Tree& tree)
      : tree_(tree), children_(tree.size() + 1), drawn_(tree.size() + 1), level_(tree.size() + 1) {
    for (const TreeRow& row : tree) ++children_[Slot(row.parent)];
  }

  bool HasOneChild(size_t index) const { return children_[index] == 1; }

  std::string Next(size_t index) {
    const size_t parent = Slot(tree_[index].parent);
    const bool branches = children_[parent] > 1;
    open_.resize(level_[parent]);
    if (branches) open_.push_back(++drawn_[parent] < children_[parent]);
    level_[index] = open_.size();

    const size_t first = open_.size() - std::min(open_.size(), kMostBranchLines);
    std::string lines = first > 0 ? fmt::format("+{} ", first) : "";
    for (size_t at = first; at < open_.size(); ++at) {
      const bool joint = branches && at + 1 == open_.size();
      lines += joint ? (open_[at] ? "├ " : "└ ") : (open_[at] ? "│ " : "  ");
    }
    return lines;
  }

 private:
  size_t Slot(uint32_t parent) const { return parent == kNoParent ? tree_.size() : parent; }

  const Tree& tree_;
  std::vector<uint32_t> children_;
  std::vector<uint32_t> drawn_;
  std::vector<size_t> level_;
  std::vector<bool> open_;  // for each branch above the row, whether more siblings follow
};

}  // namespace

std::string ShortPlace(const CodeName& code) {
  if (const std::string_view name = ModuleName(code.module); !name.empty())
    return std::string(name);
  if (code.kind == FrameKind::kKernel) return "[kernel]";
  if (code.file.empty() || code.line == 0) return std::string(SourceName(code.file));
  return fmt::format("{}:{}", SourceName(code.file), code.line);
}

std::string_view NameBesidePlace(const CodeName& code) {
  const bool repeats_place = code.label == fmt::format("{} ({})", code.function, ShortPlace(code));
  return repeats_place ? code.function : code.Shown();
}

Tree HeaviestCalls(const Tree& tree, size_t limit) {
  if (limit == 0 || limit >= tree.size()) return tree;
  // No child outweighs its parent, and of equals the parent comes first.
  std::vector<size_t> order(tree.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return tree[a].cost.total > tree[b].cost.total; });
  std::vector<bool> keep(tree.size());
  for (size_t rank = 0; rank < limit; ++rank) keep[order[rank]] = true;
  return Keep(tree, keep);
}

std::string TreeText(const Tree& tree, bool inverted, const Measure& measure, int64_t whole_weight,
                     std::optional<size_t> limit, size_t width) {
  const int64_t least = whole_weight / 100;
  const Tree shown = limit ? HeaviestCalls(tree, *limit) : CallsOfAtLeast(tree, least);
  Branches branches(shown);

  // For each row, how many plain links of a chain start there.
  std::vector<size_t> links(shown.size() + 1);
  for (size_t index = limit ? 0 : shown.size(); index-- > 0;) {
    if (branches.HasOneChild(index) && shown[index].cost.self < least &&
        !EntersOwnScripts(shown, index)) {
      links[index] = links[index + 1] + 1;
    }
  }

  std::vector<Cells> rows;
  const auto add = [&](const Cost& cost, std::string label, std::string place) {
    rows.push_back({measure.Format(cost.total),
                    FormatShare(static_cast<double>(cost.total), static_cast<double>(whole_weight)),
                    cost.self ? measure.Format(cost.self) : "", std::move(label),
                    std::move(place)});
  };
  size_t hidden_begin = 0;
  size_t hidden_end = 0;
  for (size_t index = 0; index < shown.size(); ++index) {
    // Above a function's callers, it is the nearest that matter.
    const ChainRule& rule =
        shown[index].parent == kNoParent && !inverted ? kTrunkRule : kBranchRule;
    if (index >= hidden_end && links[index] > rule.longest) {
      hidden_begin = index + rule.first;
      hidden_end = index + links[index] - rule.last;
    }
    const std::string lines = branches.Next(index);
    if (index < hidden_begin || index >= hidden_end) {
      add(shown[index].cost, lines + Label(shown[index]), ShortPlace(shown[index].code));
    } else if (index == hidden_begin) {
      const auto [cost, label] = SumUpChain(shown, hidden_begin, hidden_end);
      add(cost, lines + label, "");
    }
  }

  const std::vector<Column> columns = {
      {"total"}, {"%"}, {"self"}, {"function", ColumnKind::kFunction}, {"in", ColumnKind::kText}};
  const bool cut = rows.size() < tree.size();
  std::string out = LayOutTable(columns, std::move(rows), width) + "\n";
  out += Wrap("",
              fmt::format("Each function {} the one below it, or those that branch from it.",
                          inverted ? "is called by" : "calls"),
              width);
  if (cut) {
    out += Wrap("",
                fmt::format("{} left out; --limit 0 shows all.",
                            limit ? "Lighter calls are" : "Calls under 1% and long chains are"),
                width);
  }
  return out;
}

}  // namespace isoprof
