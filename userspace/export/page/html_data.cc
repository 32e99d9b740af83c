#include "export/page/html_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "export/shared/numbering.h"
#include "profile/stack_view.h"
#include "report/heading.h"
#include "report/json_writer.h"

namespace isoprof {
namespace {

constexpr FrameTree::NodeId kPageRoot = 1;

// The page's first functions. In a comparison, those of its rows follow in their order.
constexpr uint32_t kPageLost = 1;
constexpr uint32_t kPageFirstRow = 2;

std::string_view PageKind(const CodeName& code) {
  constexpr const char* kKinds[] = {"native", "kernel", "jit", "interpreter", "marker"};
  if (code.kind != FrameKind::kMarker) return kKinds[static_cast<size_t>(code.kind)];
  if (code.function == kGcFrame || code.function == kCompileFrame) return "runtime";
  return code.function == kNativeFrame ? "native" : "marker";
}

// `side` holds the runs that the profile stands for, in a comparison.
void WritePageRun(JsonWriter& json, const Profile& profile, const MemoryFacts& memory,
                  std::span<const MeasuredRun> side) {
  const RunInfo& info = profile.info();
  const ProfileTotals& totals = profile.totals();

  json.BeginObject();
  json.Member("command", PageText(side.empty() ? info.command : side.front().info.command));
  json.Member("files", side.empty() ? "" : PageText(FilesText(side)));
  json.Member("method", PageText(MethodText(info)));
  json.Member("part", PageText(FilterText(profile.filter())));
  json.Member("from", info.start_ns - profile.origin_ns());
  json.Member("to", info.end_ns - profile.origin_ns() + 1);
  const int64_t mean_gap_ns =
      (info.end_ns - info.start_ns) / std::max<int64_t>(static_cast<int64_t>(totals.samples), 1);
  json.Member("period", info.measure.is_time()
                            ? PeriodOf(info)
                            : std::clamp(mean_gap_ns, kMicrosecond, kMillisecond));
  json.Member("samples", totals.samples);
  json.Member("lost", totals.lost);
  json.Member("truncated", totals.truncated);
  json.Member("memory", memory.resident.is_known() ? "resident " + memory.resident.Describe()
                        : memory.live
                            ? info.measure.Format(memory.live->at_end) + " live at the end"
                            : "");
  json.Key("notes").BeginList();
  if (!memory.disagreement.empty()) json.Value(memory.disagreement);
  for (const std::string& note : profile.notes()) json.Value(PageText(note));
  json.EndList().EndObject();
}

void WritePageGroup(JsonWriter& json, std::string_view name, const DiffRow& row) {
  json.BeginObject().Member("name", PageText(name));
  json.Member("before", row.before.self).Member("after", row.after.self);
  json.Member("verdict", VerdictName(row.judgement.verdict)).EndObject();
}

void WritePageExcesses(JsonWriter& json, const ProfileDiff& diff, Judgement DiffRow::*of) {
  json.BeginList();
  for (size_t at = 0; at < diff.functions.size(); ++at) {
    const Judgement& judgement = diff.functions[at].*of;
    if (judgement.verdict == Verdict::kNoise) continue;
    json.BeginList().Value(kPageFirstRow + at).Value(judgement.excess).EndList();
  }
  json.EndList();
}

void WritePageVerdicts(JsonWriter& json, const Comparison& comparison) {
  const auto& [request, before, after, diff, result] = comparison;
  json.BeginObject().Member("result", PageText(result.text));
  WritePageExcesses(json.Key("self"), diff, &DiffRow::judgement);
  WritePageExcesses(json.Key("total"), diff, &DiffRow::total);
  json.Key("causes").BeginList();
  for (const DiffCause& cause : diff.causes) {
    json.BeginObject().Member("code", kPageFirstRow + cause.row).Member("excess", cause.excess);
    json.Member("text", PageText(CauseText(diff, cause))).EndObject();
  }
  json.EndList();

  json.Key("groups").BeginList();
  WritePageGroup(json, "Whole run", diff.whole);
  // A single group would only repeat the whole.
  if (diff.groups.size() > 1) {
    for (const DiffRow& row : diff.groups) WritePageGroup(json, row.label, row);
  }
  json.EndList();

  json.Key("spans").BeginList();
  for (const auto& [name, is_async, was, is, judgement] : diff.spans) {
    if (judgement.verdict == Verdict::kNoise) break;
    WritePageGroup(json, "Mean of " + name,
                   {.before = {std::llround(was.mean_ns)},
                    .after = {std::llround(is.mean_ns)},
                    .judgement = judgement});
  }
  json.EndList();

  json.Key("warnings").BeginList();
  if (!result.advice.empty()) json.Value(result.advice + ".");
  if (before.size() + after.size() > 2) {
    json.Value(fmt::format(
        "The result is of {} and {} runs. The graph and the table show a typical one of each side.",
        before.size(), after.size()));
  }
  for (const std::string& warning : diff.warnings) json.Value(PageText(warning));
  json.EndList().EndObject();
}

void WritePageFunction(JsonWriter& json, const CodeName& code, const std::vector<uint32_t>& lines) {
  json.BeginObject();
  json.Member("name", PageText(code.Shown(), kUnknownFrame));
  json.Member("module", PageText(code.kind == FrameKind::kKernel ? "[kernel]" : code.module));
  json.Member("file", PageText(code.file));
  json.Member("line", code.line);
  if (!lines.empty()) json.Key("lines").List(lines);
  json.Member("kind", PageKind(code));
  json.EndObject();
}

}  // namespace

PageData::PageData(std::vector<const Profile*> runs, const Comparison* comparison)
    : runs_(std::move(runs)),
      comparison_(comparison),
      owners_(*runs_.front()),
      wakers_(*runs_.front(), owners_),
      timeline_(comparison ? nullptr : runs_.front(), owners_),
      tree_(runs_.front()->tables(), {}),
      functions_{{"all"}, {kLostFrame}} {
  tree_.AddRoot();
}

PageData::PageData(const Profile& profile) : PageData({&profile}, nullptr) {
  own_shape_ = OwnCodeShape(profile);
  // Scripts that are not the most of a run can still be looked at alone.
  if (!own_shape_ && !profile.filter().frames && profile.totals().script_ns > 0)
    own_shape_ = StackShape{kScriptFrames};
}

PageData::PageData(const Profile& before, const Profile& after, const Comparison& comparison)
    : PageData({&before, &after}, &comparison) {
  for (const DiffRow& row : comparison.diff.functions) {
    const RunFunction& code = row.code;
    functions_.push_back({row.label, code.module, code.file, code.line, code.kind});
  }
}

uint32_t PageData::AddFunction(size_t run, const ProfileTables& tables, FunctionId id) {
  if (!comparison_) {
    functions_.push_back(NameOfFunction(tables, id));
    return static_cast<uint32_t>(functions_.size() - 1);
  }
  const ProfileDiff& diff = comparison_->diff;
  const uint32_t row = (run == 0 ? diff.row_of_before : diff.row_of_after)[id];
  return row == kNoDiffRow ? kPageLost : kPageFirstRow + row;  // without time, it is never shown
}

void PageData::AddContext(size_t run, const Sample& sample, bool lost, uint32_t waker) {
  const Profile& profile = *runs_[run];
  JsonWriter json(contexts_);
  json.BeginObject().Member("run", run).Member("lost", lost);
  // A comparison has no filters and no timeline, and so all its samples have one owner.
  json.Member("owner",
              comparison_ ? owners_.Add(0, 0) : owners_.Add(sample.thread, sample.isolate));
  json.Member("helper", sample.role == Role::kHelper);
  json.Member("vm_tag", PageText(profile.String(sample.vm_tag), kNoTag));
  json.Member("user_tag", PageText(profile.String(sample.user_tag), kNoTag));
  json.Member("state", kActivityNames[static_cast<size_t>(ActivityOf(profile.tables(), sample))]);
  json.Member("fate", !HasLiveBytes(profile) || lost ? ""
                      : sample.freed_ns == 0         ? "live"
                                                     : "freed");
  json.Member("woken_by", waker);
  json.EndObject();
  ++context_count_;
}

void PageData::AddLines(const std::vector<uint32_t>& functions, const ProfileTables& tables) {
  lines_.resize(functions_.size());
  for (const ProfileLocation& location : tables.locations) {
    for (const auto& [function, file, line] : location.frames) {
      if (functions[function] >= kPageFirstRow && line != 0 &&
          file == tables.functions[function].file)
        lines_[functions[function]].push_back(line);
    }
  }
  for (std::vector<uint32_t>& lines : lines_) {
    std::ranges::sort(lines);
    lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  }
}

Status PageData::WriteRun(size_t run, ColumnWriter& columns) {
  const Profile& profile = *runs_[run];
  std::optional<StackView> own_view;
  if (own_shape_) {
    own_view.emplace(own_tables_ = profile.tables(), *own_shape_);
    ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) { own_view->Of(sample); }}));
  }
  const ProfileTables& tables = own_view ? own_tables_ : profile.tables();
  // One past the profile's functions stands for [lost].
  const auto lost = static_cast<FunctionId>(tables.functions.size());
  std::vector<FrameTree::Label> ids(lost);
  std::iota(ids.begin(), ids.end(), 0);
  FrameTree local(tables, std::move(ids));
  const FrameTree::NodeId root = local.AddRoot();

  std::vector<uint32_t> functions(lost + 1);              // the page's, by the profile's
  std::vector<FrameTree::NodeId> nodes = {0, kPageRoot};  // likewise
  Numbering<9> contexts;
  const uint32_t first_context = context_count_;
  if (!comparison_) ISOPROF_TRY(wakers_.Read());
  const auto put = [&](const Sample& sample, FrameTree::NodeId leaf, FrameTree::NodeId own_leaf,
                       bool is_loss) {
    while (nodes.size() < local.next_id()) {
      const auto [parent, id] = local.node(static_cast<FrameTree::NodeId>(nodes.size()));
      if (functions[id] == 0) functions[id] = id == lost ? kPageLost : AddFunction(run, tables, id);
      nodes.push_back(tree_.Child(nodes[parent], functions[id]));
    }
    const uint32_t waker = wakers_.Add(sample);
    const auto [context, is_new] =
        contexts.Of({sample.thread, sample.isolate, sample.vm_tag, sample.user_tag,
                     static_cast<uint32_t>(sample.state), sample.role == Role::kHelper, is_loss,
                     sample.freed_ns == 0, waker});
    if (is_new) AddContext(run, sample, is_loss, waker);
    uint32_t& stack = stack_numbers_[uint64_t{nodes[leaf]} << 32 | nodes[own_leaf]];
    if (stack == 0) {
      stacks_.emplace_back(nodes[leaf] - kPageRoot, nodes[own_leaf] - kPageRoot);
      stack = static_cast<uint32_t>(stacks_.size());
    }
    const int64_t time_ns = comparison_ ? 0 : sample.time_ns - profile.origin_ns();
    columns.Add({first_context + context, stack - 1,
                 static_cast<uint64_t>(time_ns - std::exchange(last_time_ns_, time_ns)),
                 static_cast<uint64_t>(sample.weight)});
  };
  // As in the comparison, kernel frames count for their caller unless both runs can have them.
  const bool skip_kernel = runs_.front()->info().backend != runs_.back()->info().backend;
  const auto leaf_of = [&](StackId stack) {
    FrameTree::NodeId leaf = local.Descend(root, stack);
    while (skip_kernel && leaf != root &&
           tables.functions[local.node(leaf).label].kind == FrameKind::kKernel) {
      leaf = local.node(leaf).parent;
    }
    return leaf == root ? local.Child(root, kNoStackKey) : leaf;
  };
  const auto on_sample = [&](const Sample& sample) {
    const FrameTree::NodeId leaf = leaf_of(sample.stack);
    put(sample, leaf, own_view ? leaf_of(own_view->Of(sample)) : leaf, false);
  };
  const auto on_loss = [&](const Loss& loss) {
    const FrameTree::NodeId leaf = local.Child(root, lost);
    put({.time_ns = loss.time_ns, .weight = loss.weight}, leaf, leaf, true);
  };
  ISOPROF_TRY(profile.WalkInOrder({.sample = on_sample, .loss = on_loss}));
  AddLines(functions, tables);
  return {};
}

void PageData::WriteTree(ColumnWriter& columns) const {
  const uint32_t count = tree_.next_id() - kPageRoot;
  const auto parent_of = [&](uint32_t node) {
    return tree_.node(node + kPageRoot).parent - kPageRoot;
  };
  std::vector<uint32_t> sizes(count, 1);
  for (uint32_t node = count; node-- > 1;) sizes[parent_of(node)] += sizes[node];
  std::vector<uint32_t> places(count);
  std::vector<uint32_t> next_child(count, 1);
  std::vector<std::pair<uint32_t, FrameTree::Label>> rows(count);  // by place, with their depths
  for (uint32_t node = 1; node < count; ++node) {
    const uint32_t parent = parent_of(node);
    places[node] = std::exchange(next_child[parent], next_child[parent] + sizes[node]);
    next_child[node] = places[node] + 1;
    rows[places[node]] = {rows[places[parent]].first + 1, tree_.node(node + kPageRoot).label};
  }
  for (const auto& [leaf, own_leaf] : stacks_) columns.Add({places[leaf], places[own_leaf]});
  columns.EndRun();
  uint32_t child_depth = 0;
  for (const auto& [depth, function] : rows)
    columns.Add({std::exchange(child_depth, depth + 1) - depth, function});
  columns.EndRun();
}

Status PageData::WriteNumbers(ByteSink& sink) {
  BufferedOutput out(sink);
  ColumnWriter columns(out);
  for (size_t run = 0; run < runs_.size(); ++run) ISOPROF_TRY(WriteRun(run, columns));
  columns.EndRun();
  WriteTree(columns);
  return out.Finish();
}

Status PageData::WriteTables(ByteSink& sink) const {
  BufferedOutput out(sink);
  JsonWriter json(out.Next());
  json.BeginObject().Member("nodes", tree_.next_id() - kPageRoot);
  json.Member("unit", runs_.front()->info().measure.unit_name());
  json.Member("stacks", stacks_.size());
  json.Member("own_frames", !own_shape_ ? "" : own_shape_->frames.native ? "Own code" : "Scripts");
  json.Member("opens_own", own_shape_ && OwnCodeShape(*runs_.front()));
  timeline_.AddTables(json);
  json.Key("owners").BeginList().AddItems(owners_.items()).EndList();
  json.Key("wakers").BeginList().AddItems(wakers_.items()).EndList();
  json.Key("contexts").BeginList().AddItems(contexts_).EndList();
  json.Key("runs").BeginList();
  for (size_t run = 0; run < runs_.size(); ++run) {
    ISOPROF_ASSIGN(const MemoryFacts memory, SummarizeMemory(*runs_[run]));
    WritePageRun(json, *runs_[run], memory,
                 !comparison_ ? std::span<const MeasuredRun>()
                 : run == 0   ? comparison_->before
                              : comparison_->after);
  }
  json.EndList();
  json.Key("functions").BeginList();
  for (size_t at = 0; at < functions_.size(); ++at) {
    out.WriteIfFull();
    WritePageFunction(json, functions_[at], lines_[at]);
  }
  json.EndList();
  if (comparison_) WritePageVerdicts(json.Key("verdicts"), *comparison_);
  json.EndObject();
  return out.Finish();
}

}  // namespace isoprof
