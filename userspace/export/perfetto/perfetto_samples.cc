#include "export/perfetto/perfetto_samples.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "base/units.h"

namespace isoprof {
namespace {

// Waits are spelled out in no more samples than this, or than the profile has.
constexpr uint64_t kMaxWallSamples = 2'000'000;

bool HasEqualWeights(const RunInfo& info) {
  return info.mode == Mode::kCpu && info.measure.is_time();
}

// A pair that is not hex reads as zero.
std::string BytesOfHex(std::string_view hex) {
  std::string bytes;
  for (; hex.size() >= 2; hex.remove_prefix(2)) {
    uint8_t byte = 0;
    std::from_chars(hex.data(), hex.data() + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

// Perfetto's Frame.Kind.
int32_t PerfettoFrameKind(FrameKind kind) {
  switch (kind) {
    case FrameKind::kNative:
      return 1;
    case FrameKind::kKernel:
      return 2;
    case FrameKind::kInterpreted:
      return 3;
    case FrameKind::kJit:
      return 4;
    case FrameKind::kMarker:
      break;
  }
  return 0;
}

}  // namespace

int64_t PerfettoPeriod(const Profile& profile) {
  const RunInfo& info = profile.info();
  const int64_t period = info.rate_hz == 0 && info.measure.is_time()
                             ? kMillisecond
                             : std::max<int64_t>(PeriodOf(info), 1);
  if (HasEqualWeights(info)) return period;
  const auto most = static_cast<int64_t>(std::max(kMaxWallSamples, profile.totals().samples));
  return std::max(period, (profile.totals().weight + most - 1) / most);
}

PerfettoSamples::PerfettoSamples(const Profile& profile, const Tracks& tracks, bool name_isolates,
                                 PerfettoOutput& out)
    : profile_(profile),
      period_(PerfettoPeriod(profile)),
      out_(out),
      tree_(profile, tracks, name_isolates),
      root_(tree_.AddRoot()),
      addresses_(profile.tables().functions.size()) {
  for (const ProfileLocation& location : profile.tables().locations) {
    for (const ProfileFrame& frame : location.frames) addresses_[frame.function] = location.address;
  }
}

void PerfettoSamples::Add(const Track& track, const Sample& sample) {
  out_.Thread(track);
  if (HasEqualWeights(profile_.info())) {
    return Write(track, sample, sample.time_ns, counts_[sample.cpu] += sample.weight);
  }
  // The track's own clock ticks in the middle of each period, which rounds its total fairly.
  const int64_t end = (weights_[track.index] += sample.weight) + period_ / 2;
  const int64_t ticks = end / period_ - (end - sample.weight) / period_;
  for (int64_t left = ticks - 1; left >= 0; --left) {
    if (profile_.info().measure.is_time()) {
      Write(track, sample, sample.time_ns - left * period_, 0);
    } else {
      Write(track, sample, sample.time_ns, counts_[sample.cpu] += period_);
    }
  }
}

void PerfettoSamples::Add(const Loss& loss) {
  // With a count of zero, the packet would be read as a sample.
  if (loss.samples == 0) return;
  out_.Write<perfetto::PerfSample>(loss.time_ns, perfetto::Packet::kPerfSample, [&](auto& out) {
    out.add_uint64(perfetto::PerfSample::kRecordsLost, loss.samples);
  });
}

void PerfettoSamples::Write(const Track& track, const Sample& sample, int64_t time_ns,
                            int64_t count) {
  const ProfileTables& tables = profile_.tables();
  const auto& frames = tables.locations[tables.stacks[sample.stack].location].frames;
  const bool in_kernel =
      !frames.empty() && tables.functions[frames[0].function].kind == FrameKind::kKernel;
  const uint64_t stack = InternStack(sample);
  out_.Write<perfetto::PerfSample>(time_ns, perfetto::Packet::kPerfSample, [&](auto& out) {
    out.add_uint32(perfetto::PerfSample::kCpu, sample.cpu);
    out.add_uint32(perfetto::PerfSample::kPid, track.pid);
    out.add_uint32(perfetto::PerfSample::kTid, track.tid);
    out.add_uint64(perfetto::PerfSample::kCallstackIid, stack);
    out.add_enum(perfetto::PerfSample::kCpuMode,
                 in_kernel ? perfetto::kKernelMode : perfetto::kUserMode);
    if (count != 0) out.add_int64(perfetto::PerfSample::kTimebaseCount, count);
  });
}

uint64_t PerfettoSamples::InternStack(const Sample& sample) {
  const FrameTree::NodeId leaf = tree_.Leaf(root_, sample);
  if (!out_.IsNew(perfetto::Interned::kCallstack, leaf)) return leaf;
  std::vector<uint64_t> frames;
  for (FrameTree::NodeId id = leaf; id != root_; id = tree_.node(id).parent) {
    frames.push_back(InternFrame(tree_.node(id).label));
  }
  out_.Intern<perfetto::Callstack>(perfetto::Interned::kCallstack, leaf, [&](auto& stack) {
    // The root comes first, and Perfetto reads this field only unpacked.
    for (; !frames.empty(); frames.pop_back())
      stack.add_uint64(perfetto::Callstack::kFrameIid, frames.back());
  });
  return leaf;
}

uint64_t PerfettoSamples::InternFrame(FrameTree::Label label) {
  using perfetto::Interned;
  if (!out_.IsNew(Interned::kFrame, label)) return label;
  const ProfileTables& tables = profile_.tables();
  const std::string* marker = tree_.MarkerName(label);
  const ProfileFunction function =
      marker ? ProfileFunction{.kind = FrameKind::kMarker} : tables.functions[label];
  const auto intern = [&](Interned table, StringId id) {
    return out_.InternString(table, id, profile_.String(id));
  };
  const uint64_t name =
      marker ? out_.InternString(Interned::kFunctionName, tables.strings.size() + label, *marker)
             : intern(Interned::kFunctionName, function.label);
  const uint64_t file = function.file != 0 ? intern(Interned::kSourcePath, function.file) : 0;
  const uint64_t mapping = InternMapping(function.module);
  out_.Intern<perfetto::Frame>(Interned::kFrame, label, [&](auto& frame) {
    frame.add_uint64(perfetto::Frame::kFunctionNameIid, name);
    frame.add_uint64(perfetto::Frame::kMappingIid, mapping);
    // Perfetto looks frames up by address, and is slow if many have the same.
    frame.add_uint64(perfetto::Frame::kRelativePc,
                     function.module != 0 ? addresses_[label] : label);
    if (file != 0) frame.add_uint64(perfetto::Frame::kSourcePathIid, file);
    if (function.line != 0) frame.add_uint32(perfetto::Frame::kLine, function.line);
    frame.add_enum(perfetto::Frame::kKind, PerfettoFrameKind(function.kind));
  });
  return label;
}

// Older readers drop a frame that has no mapping, so "no module" gets one too.
uint64_t PerfettoSamples::InternMapping(ModuleId id) {
  using perfetto::Interned;
  const uint64_t iid = uint64_t{id} + 1;
  if (!out_.IsNew(Interned::kMapping, iid)) return iid;
  const Module& module = profile_.tables().modules[id];
  const uint64_t path =
      out_.InternString(Interned::kMappingPath, module.path, profile_.String(module.path));
  const uint64_t build_id = out_.InternString(Interned::kBuildId, module.build_id,
                                              BytesOfHex(profile_.String(module.build_id)));
  out_.Intern<perfetto::Mapping>(Interned::kMapping, iid, [&](auto& mapping) {
    mapping.add_uint64(perfetto::Mapping::kBuildId, build_id);
    if (module.path != 0) mapping.add_uint64(perfetto::Mapping::kPathIid, path);
  });
  return iid;
}

}  // namespace isoprof
