#include "export/page/html_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "report/json_writer.h"

namespace isoprof {
namespace {

constexpr FrameTree::NodeId kPageRoot = 1;

// The page's first functions. In a comparison, those of its rows follow in their order.
constexpr uint32_t kPageLost = 1;
constexpr uint32_t kPageFirstRow = 2;

// In the order of FrameKind and of ThreadState.
constexpr const char* kPageKinds[] = {"native", "kernel", "jit", "interpreter", "marker"};
constexpr const char* kPageStates[] = {"running", "blocked", "waiting for a CPU"};

void PutVarints(std::string& out, std::initializer_list<uint64_t> values) {
  for (const uint64_t value : values) protozero::add_varint_to_buffer(&out, value);
}

// With control characters spelled out, since a browser would hide them or reorder the text.
std::string PageText(std::string_view text, std::string_view if_empty = {}) {
  return Printable(text.empty() ? if_empty : text);
}

// `side` holds the runs that the profile stands for, in a comparison.
void WritePageRun(JsonWriter& json, const Profile& profile, std::span<const MeasuredRun> side) {
  const RunInfo& info = profile.info();
  const ProfileTotals& totals = profile.totals();
  const std::string method =
      info.backend.empty()
          ? ""
          : fmt::format("{} backend, {} mode, {} Hz", info.backend,
                        info.mode == Mode::kWall ? "wall" : "cpu", FormatCount(info.rate_hz));

  json.BeginObject();
  json.Member("command", PageText(side.empty() ? info.command : side.front().info.command));
  json.Member("files", side.empty() ? "" : PageText(FilesText(side)));
  json.Member("method", PageText(method));
  json.Member("length_us", (info.end_ns - info.start_ns) / kMicrosecond + 1);
  json.Member("period_us", 1e6 / std::max<uint32_t>(info.rate_hz, 1));
  json.Member("samples", totals.samples);
  json.Member("lost", totals.lost);
  json.Member("truncated", totals.truncated);
  json.Key("notes").BeginList();
  for (const std::string& note : profile.notes()) json.Value(PageText(note));
  json.EndList().EndObject();
}

void WritePageGroup(JsonWriter& json, std::string_view name, const DiffRow& row) {
  json.BeginObject().Member("name", PageText(name));
  json.Member("before", row.before.self_ns).Member("after", row.after.self_ns);
  json.Member("verdict", VerdictName(row.judgement.verdict)).EndObject();
}

void WritePageExcesses(JsonWriter& json, const ProfileDiff& diff, Judgement DiffRow::*of) {
  json.BeginList();
  for (size_t at = 0; at < diff.functions.size(); ++at) {
    const Judgement& judgement = diff.functions[at].*of;
    if (judgement.verdict == Verdict::kNoise) continue;
    json.BeginList().Value(kPageFirstRow + at).Value(judgement.excess_ns).EndList();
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
    json.BeginObject().Member("code", kPageFirstRow + cause.row).Member("excess", cause.excess_ns);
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

void WritePageFunction(JsonWriter& json, const CodeName& code) {
  json.BeginObject();
  json.Member("name", PageText(code.Shown(), kUnknownFrame));
  json.Member("module", PageText(code.kind == FrameKind::kKernel ? "[kernel]" : code.module));
  json.Member("file", PageText(code.file));
  json.Member("line", code.line);
  json.Member("kind", kPageKinds[static_cast<size_t>(code.kind)]);
  json.EndObject();
}

}  // namespace

PageData::PageData(const Profile& profile)
    : runs_{&profile}, tree_(profile.tables(), {}), functions_{{"all"}, {kLostFrame}} {
  tree_.AddRoot();
}

PageData::PageData(const Profile& before, const Profile& after, const Comparison& comparison)
    : PageData(before) {
  runs_.push_back(&after);
  comparison_ = &comparison;
  for (const DiffRow& row : comparison.diff.functions) {
    const RunFunction& code = row.code;
    functions_.push_back({row.label, code.module, code.file, code.line, code.kind});
  }
}

uint32_t PageData::AddFunction(size_t run, FunctionId id) {
  if (!comparison_) {
    functions_.push_back(NameOfFunction(runs_[run]->tables(), id));
    return static_cast<uint32_t>(functions_.size() - 1);
  }
  const ProfileDiff& diff = comparison_->diff;
  const uint32_t row = (run == 0 ? diff.row_of_before : diff.row_of_after)[id];
  return row == kNoDiffRow ? kPageLost : kPageFirstRow + row;  // without time, it is never shown
}

uint32_t PageData::AddContext(size_t run, const Sample& sample, bool lost) {
  const Profile& profile = *runs_[run];
  const Thread& thread = profile.tables().threads[sample.thread];
  const std::string& thread_name = profile.String(thread.name);
  const std::string& isolate = profile.String(profile.tables().isolates[sample.isolate].name);
  JsonWriter json(contexts_);
  json.BeginObject().Member("run", run).Member("lost", lost);
  json.Member("isolate", PageText(isolate, sample.isolate ? "[unnamed]" : "[no isolate]"));
  json.Member("thread", fmt::format("{} ({})", PageText(thread_name, "[unnamed]"), thread.tid));
  json.Member("vm_tag", PageText(profile.String(sample.vm_tag), "[no tag]"));
  json.Member("user_tag", PageText(profile.String(sample.user_tag), "[no tag]"));
  json.Member("state", ActivityOf(profile.tables(), sample) == Activity::kIdle
                           ? "idle"
                           : kPageStates[static_cast<size_t>(sample.state)]);
  json.EndObject();
  return context_count_++;
}

Status PageData::WriteRun(size_t run, BufferedOutput& out) {
  const Profile& profile = *runs_[run];
  // One past the profile's functions stands for [lost].
  const auto lost = static_cast<FunctionId>(profile.tables().functions.size());
  std::vector<FrameTree::Label> ids(lost);
  std::iota(ids.begin(), ids.end(), 0);
  FrameTree own(profile.tables(), std::move(ids));
  const FrameTree::NodeId root = own.AddRoot();

  std::vector<uint32_t> functions(lost + 1);              // the page's, by the profile's
  std::vector<FrameTree::NodeId> nodes = {0, kPageRoot};  // likewise
  std::map<std::array<uint32_t, 6>, uint32_t> contexts;
  const auto put = [&](const Sample& sample, FrameTree::NodeId leaf, bool is_loss) {
    while (nodes.size() < own.next_id()) {
      const auto [parent, id] = own.node(static_cast<FrameTree::NodeId>(nodes.size()));
      if (functions[id] == 0) functions[id] = id == lost ? kPageLost : AddFunction(run, id);
      nodes.push_back(tree_.Child(nodes[parent], functions[id]));
    }
    const auto [context, is_new] =
        contexts.try_emplace({sample.thread, sample.isolate, sample.vm_tag, sample.user_tag,
                              static_cast<uint32_t>(sample.state), is_loss});
    if (is_new) context->second = AddContext(run, sample, is_loss);
    const int64_t us = (sample.time_ns - profile.info().start_ns) / kMicrosecond;
    PutVarints(out.Next(), {context->second, nodes[leaf] - kPageRoot,
                            protozero::encode_zigzag64(us - std::exchange(last_us_, us)),
                            static_cast<uint64_t>(sample.weight_ns)});
    ++record_count_;
  };
  // As in the comparison, kernel frames count for their caller unless both runs can have them.
  const bool skip_kernel = runs_.front()->info().backend != runs_.back()->info().backend;
  const auto on_sample = [&](const Sample& sample) {
    FrameTree::NodeId leaf = own.Descend(root, sample.stack);
    while (skip_kernel && leaf != root &&
           profile.tables().functions[own.node(leaf).label].kind == FrameKind::kKernel) {
      leaf = own.node(leaf).parent;
    }
    put(sample, leaf == root ? own.Child(root, kNoStackKey) : leaf, false);
  };
  const auto on_loss = [&](const Loss& loss) {
    put({.time_ns = loss.time_ns, .weight_ns = loss.weight_ns}, own.Child(root, lost), true);
  };
  return profile.Walk({.sample = on_sample, .loss = on_loss});
}

Status PageData::WriteNumbers(ByteSink& sink) {
  BufferedOutput out(sink);
  for (size_t run = 0; run < runs_.size(); ++run) ISOPROF_TRY(WriteRun(run, out));
  for (FrameTree::NodeId id = kPageRoot + 1; id < tree_.next_id(); ++id) {
    PutVarints(out.Next(), {id - tree_.node(id).parent, tree_.node(id).label});
  }
  return out.Finish();
}

Status PageData::WriteTables(ByteSink& sink) const {
  BufferedOutput out(sink);
  JsonWriter json(out.Next());
  json.BeginObject().Member("records", record_count_).Member("nodes", tree_.next_id() - kPageRoot);
  json.Key("contexts").BeginList().AddItems(contexts_).EndList();
  json.Key("runs").BeginList();
  WritePageRun(json, *runs_[0], comparison_ ? comparison_->before : std::span<const MeasuredRun>());
  if (comparison_) WritePageRun(json, *runs_[1], comparison_->after);
  json.EndList();
  json.Key("functions").BeginList();
  for (const CodeName& code : functions_) {
    out.WriteIfFull();
    WritePageFunction(json, code);
  }
  json.EndList();
  if (comparison_) WritePageVerdicts(json.Key("verdicts"), *comparison_);
  json.EndObject();
  return out.Finish();
}

}  // namespace isoprof
