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
#include "report/json.h"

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
  std::string json;
  AppendJsonString(json, Printable(text.empty() ? if_empty : text));
  return json;
}

std::string PageTexts(const std::vector<std::string>& texts) {
  std::string json;
  for (const std::string& text : texts) json.append(json.empty() ? "" : ",") += PageText(text);
  return json;
}

std::string RunJson(const Profile& profile) {
  const RunInfo& info = profile.info();
  const ProfileTotals& totals = profile.totals();
  const std::string method =
      info.backend.empty()
          ? ""
          : fmt::format("{} backend, {} mode, {} Hz", info.backend,
                        info.mode == Mode::kWall ? "wall" : "cpu", FormatCount(info.rate_hz));

  return fmt::format(R"({{"command":{},"method":{},"length_us":{},"period_us":{},"samples":{},)"
                     R"("lost":{},"truncated":{},"notes":[{}]}})",
                     PageText(info.command), PageText(method),
                     (info.end_ns - info.start_ns) / kMicrosecond + 1,
                     1e6 / std::max<uint32_t>(info.rate_hz, 1), totals.samples, totals.lost,
                     totals.truncated, PageTexts(profile.notes()));
}

std::string GroupJson(std::string_view name, const DiffRow& row) {
  return fmt::format(R"({{"name":{},"before":{},"after":{},"verdict":"{}"}})", PageText(name),
                     row.before.self_ns, row.after.self_ns, VerdictName(row.judgement.verdict));
}

std::string VerdictsJson(const ProfileDiff& diff) {
  std::string excesses;
  for (size_t at = 0; at < diff.functions.size(); ++at) {
    const Judgement& judgement = diff.functions[at].judgement;
    if (judgement.verdict == Verdict::kNoise) continue;
    excesses += fmt::format("{}[{},{}]", excesses.empty() ? "" : ",", kPageFirstRow + at,
                            judgement.excess_ns);
  }
  std::string groups = GroupJson("Whole run", diff.whole);
  // A single group would only repeat the whole.
  if (diff.groups.size() > 1) {
    for (const DiffRow& row : diff.groups) groups += "," + GroupJson(row.name, row);
  }
  std::vector<std::string> said = diff.warnings;
  said.insert(said.begin(), "Result: " + DescribeResult(diff) + ".");
  return fmt::format(R"({{"excesses":[{}],"groups":[{}],"warnings":[{}]}})", excesses, groups,
                     PageTexts(said));
}

}  // namespace

PageData::PageData(const Profile& profile)
    : runs_{&profile}, tree_(profile.tables(), {}), functions_{{"all"}, {kLostFrame}} {
  tree_.AddRoot();
}

PageData::PageData(const Profile& before, const Profile& after, const ProfileDiff& diff)
    : PageData(before) {
  runs_.push_back(&after);
  diff_ = &diff;
  for (const DiffRow& row : diff.functions) {
    functions_.push_back({.function = row.name, .module = row.place, .kind = row.kind});
  }
}

uint32_t PageData::AddFunction(size_t run, FunctionId id) {
  const CodeName code = NameOfFunction(*runs_[run], id);
  if (!diff_) {
    functions_.push_back(code);
    return static_cast<uint32_t>(functions_.size() - 1);
  }
  const uint32_t row = (run == 0 ? diff_->row_of_before : diff_->row_of_after)[id];
  if (row == kNoDiffRow) return kPageLost;  // it has no time, so it is never shown
  // A row keeps its own short place if it stands for functions of other names.
  if (diff_->functions[row].name == code.function) functions_[kPageFirstRow + row] = code;
  return kPageFirstRow + row;
}

uint32_t PageData::AddContext(size_t run, const Sample& sample, bool lost) {
  const Profile& profile = *runs_[run];
  const Thread& thread = profile.tables().threads[sample.thread];
  const std::string& thread_name = profile.String(thread.name);
  contexts_ += fmt::format(
      R"({}{{"run":{},"lost":{},"isolate":{},"thread":{},"vm_tag":{},"user_tag":{},"state":"{}"}})",
      context_count_ ? "," : "", run, lost,
      PageText(profile.String(profile.tables().isolates[sample.isolate].name),
               sample.isolate ? "[unnamed]" : "[no isolate]"),
      PageText(fmt::format("{} ({})", thread_name.empty() ? "[unnamed]" : thread_name, thread.tid)),
      PageText(profile.String(sample.vm_tag), "[no tag]"),
      PageText(profile.String(sample.user_tag), "[no tag]"),
      kPageStates[static_cast<size_t>(sample.state)]);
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
  out.Next() += fmt::format(R"({{"records":{},"nodes":{},"contexts":[{}],"runs":[)", record_count_,
                            tree_.next_id() - kPageRoot, contexts_);
  for (size_t run = 0; run < runs_.size(); ++run) {
    out.Next().append(run ? "," : "") += RunJson(*runs_[run]);
  }
  out.Next() += R"(],"functions":[)";
  for (size_t at = 0; at < functions_.size(); ++at) {
    const CodeName& code = functions_[at];
    out.Next() +=
        fmt::format(R"({}{{"name":{},"module":{},"file":{},"line":{},"kind":"{}"}})", at ? "," : "",
                    PageText(code.function, kUnknownFrame),
                    PageText(code.kind == FrameKind::kKernel ? "[kernel]" : code.module),
                    PageText(code.file), code.line, kPageKinds[static_cast<size_t>(code.kind)]);
  }
  out.Next() += diff_ ? R"(],"verdicts":)" + VerdictsJson(*diff_) + "}" : "]}";
  return out.Finish();
}

}  // namespace isoprof
