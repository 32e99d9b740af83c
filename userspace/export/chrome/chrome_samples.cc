#include "export/chrome/chrome_samples.h"

#include <fmt/format.h>

#include "base/units.h"

namespace isoprof {
namespace {

constexpr std::string_view kCategory = "disabled-by-default-v8.cpu_profiler";
constexpr size_t kChunkBytes = size_t{8} << 10;
// The nodes of a vast stack go ahead of its sample, in chunks of this size.
constexpr size_t kLargestChunkBytes = size_t{4} << 20;
// Viewers want each track's root to be node 1, and every other id to be unique in the file. The
// tree's own node 1 is a root, so the other ids can be used as they are.
constexpr FrameTree::NodeId kRootId = 1;

// `line` counts from 1. Viewers tell functions of one name apart by `script`.
void AddCallFrame(JsonWriter& json, std::string_view name, uint32_t script = 0,
                  std::string_view url = {}, uint32_t line = 0, uint32_t column = 0) {
  json.Key("callFrame").BeginObject();
  json.Member("functionName", name).Member("scriptId", script).Member("url", url);
  json.Member("lineNumber", int64_t{line} - 1);
  json.Member("columnNumber", line == 0 ? -1 : std::max<int64_t>(column, 1) - 1);
  json.EndObject();
}

// Ends what ChromeSamples::BeginEvent() has begun.
void EndProfileEvent(JsonWriter& json) { json.EndObject().EndObject().EndObject(); }

}  // namespace

ChromeSamples::ChromeSamples(const Profile& profile, const Tracks& tracks, bool name_isolates,
                             ChromeOutput& out)
    : profile_(profile),
      out_(out),
      tree_(profile, tracks, name_isolates),
      next_unclaimed_(tree_.next_id()) {}

void ChromeSamples::Add(const Track& track, const Sample& sample) {
  const int64_t time_ns = out_.Rebase(sample.time_ns);
  const int64_t begin_ns =
      sample.state == ThreadState::kRunning ? time_ns : time_ns - sample.weight;
  Place(track, tree_.Leaf(Root(track), sample), time_ns, begin_ns, sample.weight);
}

void ChromeSamples::Add(const Track& track, const Loss& loss) {
  const int64_t time_ns = out_.Rebase(loss.time_ns);
  Place(track, tree_.Mark(Root(track), Marker::kLost), time_ns, time_ns - loss.weight, loss.weight);
}

void ChromeSamples::AddSpan(const Track& track, const Event& span) {
  LaneOf(track).layout.AddSpan(out_.Rebase(span.time_ns),
                               out_.Rebase(span.time_ns + span.duration_ns));
}

int64_t ChromeSamples::Finish(const Track& track) {
  Lane& lane = LaneOf(track);
  if (lane.root == 0) return 0;
  lane.layout.Finish(placed_);
  undrawn_ns_ += lane.layout.undrawn_ns();
  const int64_t end_ns = placed_.back().start_ns;
  AppendPlaced(track);
  WriteChunk(track);
  return end_ns;
}

ChromeSamples::Lane& ChromeSamples::LaneOf(const Track& track) {
  if (track.index >= lanes_.size()) lanes_.resize(track.index + 1);
  return lanes_[track.index];
}

ChromeSamples::NodeId ChromeSamples::Root(const Track& track) {
  Lane& lane = LaneOf(track);
  if (lane.root == 0) lane.root = tree_.AddRoot();
  return lane.root;
}

void ChromeSamples::Place(const Track& track, NodeId node, int64_t time_ns, int64_t begin_ns,
                          int64_t weight) {
  Lane& lane = lanes_[track.index];
  ClaimNewNodes(lane);
  lane.layout.AddSample(node, time_ns, begin_ns, weight, placed_);
  AppendPlaced(track);
}

void ChromeSamples::AppendPlaced(const Track& track) {
  for (const auto& [node, start_ns] : placed_) {
    Append(track, node == ChromeLayout::kIdle ? tree_.Mark(Root(track), Marker::kIdle) : node,
           start_ns);
  }
  placed_.clear();
}

void ChromeSamples::Append(const Track& track, NodeId node, int64_t time_ns) {
  Lane& lane = lanes_[track.index];
  const int64_t time_us = time_ns / kMicrosecond;
  if (lane.last_us == 0) {
    lane.last_us = time_us;
    JsonWriter& json = BeginEvent("Profile", track, time_us * kMicrosecond);
    EndProfileEvent(json.Member("startTime", time_us));
  } else if (lane.nodes.size() + lane.samples.size() >= kChunkBytes) {
    WriteChunk(track);
  }
  ClaimNewNodes(lane);
  for (const NodeId id : std::exchange(lane.new_nodes, {})) {
    if (lane.nodes.size() >= kLargestChunkBytes) WriteChunk(track);
    AppendNode(lane, id);
  }
  JsonWriter(lane.samples).Value(node);
  JsonWriter(lane.deltas).Value(time_us - lane.last_us);
  lane.last_us = time_us;
}

// Tracks share no nodes, so all that were made since the last call are this one's.
void ChromeSamples::ClaimNewNodes(Lane& lane) {
  for (; next_unclaimed_ < tree_.next_id(); ++next_unclaimed_)
    lane.new_nodes.push_back(next_unclaimed_);
}

void ChromeSamples::AppendNode(Lane& lane, NodeId id) {
  const FrameTree::Node& node = tree_.node(id);
  const ProfileTables& tables = profile_.tables();
  JsonWriter json(lane.nodes);
  json.BeginObject().Member("id", id == lane.root ? kRootId : id);
  if (id != lane.root) json.Member("parent", node.parent == lane.root ? kRootId : node.parent);
  if (id == lane.root) {
    AddCallFrame(json, "(root)");
  } else if (const std::string* marker = tree_.MarkerName(node.label)) {
    AddCallFrame(json, *marker);
  } else {
    const ProfileFunction& function = tables.functions[node.label];
    const StringId url = function.file != 0 ? function.file : tables.modules[function.module].path;
    AddCallFrame(json, profile_.String(function.label), url, profile_.String(url), function.line,
                 function.column);
  }
  json.EndObject();
}

void ChromeSamples::WriteChunk(const Track& track) {
  Lane& lane = lanes_[track.index];
  JsonWriter& json = BeginEvent("ProfileChunk", track, lane.last_us * kMicrosecond);
  json.Key("cpuProfile").BeginObject();
  json.Key("nodes").BeginList().AddItems(lane.nodes).EndList();
  json.Key("samples").BeginList().AddItems(lane.samples).EndList();
  json.EndObject();
  json.Key("timeDeltas").BeginList().AddItems(lane.deltas).EndList();
  EndProfileEvent(json);
  lane.nodes.clear();
  lane.nodes.shrink_to_fit();  // one deep stack makes it large
  lane.samples.clear();
  lane.deltas.clear();
}

// Leaves args.data open.
JsonWriter& ChromeSamples::BeginEvent(std::string_view name, const Track& track, int64_t time_ns) {
  JsonWriter& json = out_.BeginEvent('P', kCategory, name, track, time_ns);
  json.Member("id", fmt::format("{:#x}", track.index + 1));
  return json.Key("args").BeginObject().Key("data").BeginObject();
}

}  // namespace isoprof
