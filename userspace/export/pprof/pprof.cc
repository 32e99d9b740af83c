#include "export/pprof/pprof.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>
#include <protozero/pbf_builder.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "export/pprof/fleet_labels.h"
#include "export/pprof/pprof_fields.h"
#include "export/shared/buffered_output.h"
#include "export/shared/frame_tree.h"
#include "export/shared/numbering.h"
#include "export/shared/pair_map.h"
#include "export/shared/tracks.h"

namespace isoprof {
namespace {

using protozero::pbf_builder;

// Samples that are alike are summed, to keep the file small. Readers sum them too, so this many
// sums are written out and forgotten, and memory stays bounded.
constexpr size_t kMaxPprofSums = size_t{1} << 19;
constexpr size_t kMaxLabelSets = size_t{1} << 16;

// Ids are the profile's own. Only what a sample uses is written, so a filter leaves no name behind.
class PprofWriter {
 public:
  PprofWriter(const Profile& profile, ByteSink& sink, bool fleet_labels)
      : profile_(profile), out_(sink) {
    Index("");
    if (fleet_labels) fleet_.emplace(tables_);
  }

  void Add(const Sample& sample) {
    const Key key = fleet_ ? Key{.fleet = fleet_->NumberOf(sample), .state = sample.state}
                           : Key{sample.thread,
                                 sample.isolate,
                                 sample.vm_tag,
                                 sample.user_tag,
                                 sample.cgroup,
                                 sample.title,
                                 0,
                                 sample.role,
                                 sample.state};
    const auto [labels, is_new] = label_sets_.Of(
        {key.thread, key.isolate, key.vm_tag, key.user_tag, key.cgroup, key.title, key.fleet,
         static_cast<uint32_t>(key.role) << 8 | static_cast<uint32_t>(key.state)});
    if (is_new) AddLabels(labels_.emplace_back(), key);
    thread_times_ns_[sample.thread] += sample.weight;
    const uint64_t identity = uint64_t{sample.stack} << 32 | labels;
    uint32_t& number = numbers_of_sums_.At(labels, sample.stack);
    if (number == 0) {
      sums_.push_back({identity});
      number = static_cast<uint32_t>(sums_.size());
    }
    Values& values = sums_[number - 1].values;
    ++values[0];
    values[1] += sample.weight;
    if (sums_.size() == kMaxPprofSums || labels_.size() == kMaxLabelSets) WriteSums();
  }

  Status Finish() {
    WriteSums();
    WriteLosses();
    WriteLocations();
    WriteFunctions();
    WriteMappings();
    WriteRunInfo();
    // pprof prints names as they are, so they must be safe for a terminal.
    for (const std::string& text : strings_)
      Top().add_string(pprof::Profile::kStringTable, Printable(text));
    return out_.Finish();
  }

 private:
  struct Key {
    ThreadId thread = 0;
    IsolateId isolate = 0;
    StringId vm_tag = 0, user_tag = 0, cgroup = 0, title = 0;
    uint32_t fleet = 0;
    Role role = Role::kNone;
    ThreadState state = ThreadState::kRunning;
  };
  using Values = std::array<int64_t, 2>;  // samples, weight
  struct Sum {
    uint64_t identity;  // the stack, and in the low half the number of its labels
    Values values{};
  };

  pbf_builder<pprof::Profile> Top() { return pbf_builder<pprof::Profile>(out_.Next()); }

  int64_t Index(std::string_view text) {
    const auto known = indices_.find(text);
    if (known != indices_.end()) return known->second;
    const auto index = static_cast<int64_t>(strings_.size());
    return indices_[strings_.emplace_back(text)] = index;
  }

  void WriteSums() {
    std::ranges::sort(sums_, {}, &Sum::identity);
    std::string stack, message;
    for (size_t at = 0; at < sums_.size(); ++at) {
      const auto& [identity, values] = sums_[at];
      if (at == 0 || identity >> 32 != sums_[at - 1].identity >> 32) {
        stack.clear();
        AddStack(stack, static_cast<StackId>(identity >> 32));
      }
      pbf_builder<pprof::Sample>(message = stack)
          .add_packed_int64(pprof::Sample::kValue, values.begin(), values.end());
      Top().add_message(pprof::Profile::kSample,
                        message += labels_[static_cast<uint32_t>(identity)]);
    }
    sums_.clear();
    numbers_of_sums_ = {};
    label_sets_ = {};
    labels_.clear();
  }

  void AddStack(std::string& fields, StackId stack) {
    pbf_builder<pprof::Sample> sample(fields);
    protozero::packed_field_uint64 ids(sample, static_cast<uint32_t>(pprof::Sample::kLocationId));
    const auto add = [&](LocationId id) {
      used_locations_[id] = true;
      ids.add_element(id);
    };
    if (stack == 0) add(unknown_location_);
    for (; stack != 0; stack = tables_.stacks[stack].caller) add(tables_.stacks[stack].location);
  }

  void AddLabels(std::string& fields, const Key& key) {
    pbf_builder<pprof::Sample> sample(fields);
    static constexpr std::string_view kRoles[] = {"", "mutator", "helper"};
    static constexpr std::string_view kStates[] = {"running", "blocked", "waiting for CPU"};
    const auto add = [&](std::string_view name, pprof::Label field, int64_t value) {
      if (value == 0) return;
      pbf_builder<pprof::Label> label(sample, pprof::Sample::kLabel);
      label.add_int64(pprof::Label::kKey, Index(name));
      label.add_int64(field, value);
    };
    const auto add_text = [&](std::string_view name, std::string_view text) {
      add(name, pprof::Label::kStr, Index(text));
    };
    const Thread& thread = tables_.threads[key.thread];

    for (size_t at = 0; fleet_ && at < std::size(FleetLabels::kKeys); ++at)
      add_text(FleetLabels::kKeys[at], fleet_->ValuesOf(key.fleet)[at]);
    if (key.isolate != 0) add_text("isolate", tracks_.IsolateName(key.isolate));
    add_text("role", kRoles[static_cast<size_t>(key.role)]);
    add_text("process", profile_.String(thread.process_name));
    add_text("title", profile_.String(key.title));
    add_text("cgroup", profile_.String(key.cgroup));
    add_text("thread", profile_.String(thread.name));
    add_text("vm_tag", profile_.String(key.vm_tag));
    add_text("user_tag", profile_.String(key.user_tag));
    add_text("state", kStates[static_cast<size_t>(key.state)]);
    add("pid", pprof::Label::kNum, thread.pid);
    add("tid", pprof::Label::kNum, thread.tid);
  }

  void WriteLosses() {
    const Values values{static_cast<int64_t>(profile_.totals().lost),
                        profile_.totals().lost_weight};
    if (values == Values{}) return;
    used_locations_[lost_location_] = true;
    auto top = Top();
    pbf_builder<pprof::Sample> sample(top, pprof::Profile::kSample);
    sample.add_uint64(pprof::Sample::kLocationId, lost_location_);
    sample.add_packed_int64(pprof::Sample::kValue, values.begin(), values.end());
  }

  void WriteLocations() {
    for (LocationId id = 1; id < unknown_location_; ++id) {
      if (used_locations_[id]) WriteLocation(id, tables_.locations[id]);
    }
    auto function = static_cast<FunctionId>(tables_.functions.size());
    for (const LocationId id : {unknown_location_, lost_location_}) {
      if (!used_locations_[id]) continue;
      WriteLocation(id, {.frames = {{function}}});
      WriteFunction(function++, id == lost_location_ ? kLostFrame : kUnknownFrame, {});
    }
  }

  // pprof takes a line's file from its function, so each file of a function's code needs another.
  uint64_t FunctionOf(const ProfileFrame& frame) {
    if (frame.file == 0 || frame.file == tables_.functions[frame.function].file) {
      used_functions_[frame.function] = true;
      return frame.function;
    }
    const uint64_t next_id = used_functions_.size() + functions_in_other_files_.size();
    return functions_in_other_files_.try_emplace({frame.function, frame.file}, next_id)
        .first->second;
  }

  void WriteLocation(LocationId id, const ProfileLocation& location) {
    auto top = Top();
    pbf_builder<pprof::Location> out(top, pprof::Profile::kLocation);
    out.add_uint64(pprof::Location::kId, id);
    out.add_uint64(pprof::Location::kMappingId, location.module);
    out.add_uint64(pprof::Location::kAddress, location.address);
    for (const ProfileFrame& frame : location.frames) {
      pbf_builder<pprof::Line> line(out, pprof::Location::kLine);
      line.add_uint64(pprof::Line::kFunctionId, FunctionOf(frame));
      line.add_int64(pprof::Line::kLine, frame.line);
      if (location.module != 0) module_has_lines_[location.module] |= frame.line != 0;
    }
  }

  void WriteFunctions() {
    for (FunctionId id = 1; id < tables_.functions.size(); ++id) {
      const ProfileFunction& function = tables_.functions[id];
      if (used_functions_[id]) WriteFunction(id, profile_.String(function.label), function);
    }
    for (const auto& [place, id] : functions_in_other_files_) {
      WriteFunction(id, profile_.String(tables_.functions[place.first].label),
                    {.file = place.second});
    }
  }

  // With a system_name equal to the name, pprof would shorten the name and merge overloads.
  void WriteFunction(uint64_t id, std::string_view name, const ProfileFunction& function) {
    auto top = Top();
    pbf_builder<pprof::Function> out(top, pprof::Profile::kFunction);
    out.add_uint64(pprof::Function::kId, id);
    out.add_int64(pprof::Function::kName, Index(name));
    out.add_int64(pprof::Function::kFilename, Index(profile_.String(function.file)));
    out.add_int64(pprof::Function::kStartLine, function.line);
  }

  void WriteMappings() {
    std::map<StringId, int64_t> process_times_ns;  // by name
    for (const Thread& thread : tables_.threads)
      process_times_ns[thread.process_name] += thread_times_ns_[thread.id];
    const auto busiest =
        std::max_element(process_times_ns.begin(), process_times_ns.end(),
                         [](const auto& a, const auto& b) { return a.second < b.second; });
    // Readers take the first for the program. A process's name may be cut short.
    std::vector<std::pair<ModuleId, bool>> modules(module_has_lines_.begin(),
                                                   module_has_lines_.end());
    std::stable_partition(modules.begin(), modules.end(), [&](const auto& module) {
      return BaseName(profile_.String(tables_.modules[module.first].path))
          .starts_with(profile_.String(busiest->first));
    });
    for (const auto& [id, has_lines] : modules) {
      auto top = Top();
      pbf_builder<pprof::Mapping> out(top, pprof::Profile::kMapping);
      out.add_uint64(pprof::Mapping::kId, id);
      // A mapping of all memory tells pprof that addresses are already the file's own.
      out.add_uint64(pprof::Mapping::kMemoryLimit, UINT64_MAX);
      out.add_int64(pprof::Mapping::kFilename, Index(profile_.String(tables_.modules[id].path)));
      out.add_int64(pprof::Mapping::kBuildId, Index(profile_.String(tables_.modules[id].build_id)));
      out.add_bool(pprof::Mapping::kHasFunctions, true);
      out.add_bool(pprof::Mapping::kHasFilenames, has_lines);
      out.add_bool(pprof::Mapping::kHasLineNumbers, has_lines);
      out.add_bool(pprof::Mapping::kHasInlineFrames, has_lines);
    }
  }

  void WriteRunInfo() {
    const RunInfo& info = profile_.info();
    const Measure& measure = info.measure;
    std::string event = !measure.is_time()         ? measure.event
                        : info.mode == Mode::kWall ? "wall"
                                                   : "cpu";
    // Pyroscope refuses a hyphen.
    if (fleet_) std::ranges::replace(event, '-', '_');
    const std::string_view weight_unit =
        measure.unit == Unit::kEvents ? "count" : measure.unit_name();
    auto top = Top();
    const auto add_type = [&](pprof::Profile field, std::string_view type, std::string_view unit) {
      pbf_builder<pprof::ValueType> out(top, field);
      out.add_int64(pprof::ValueType::kType, Index(type));
      out.add_int64(pprof::ValueType::kUnit, Index(unit));
    };
    add_type(pprof::Profile::kSampleType, "samples", "count");
    add_type(pprof::Profile::kSampleType, event, weight_unit);
    add_type(pprof::Profile::kPeriodType, event, weight_unit);
    top.add_int64(pprof::Profile::kDefaultSampleType, Index(event));
    if (info.rate_hz != 0 || !measure.is_time())
      top.add_int64(pprof::Profile::kPeriod, PeriodOf(info));
    top.add_int64(pprof::Profile::kTimeNanos, info.start_unix_ns);
    top.add_int64(pprof::Profile::kDurationNanos, info.end_ns - info.start_ns);
    // A script can check for this, and finds the times in it. A command line may hold secrets.
    if (fleet_) {
      const int64_t end_ns = info.start_unix_ns + info.end_ns - info.start_ns;
      top.add_int64(pprof::Profile::kComment,
                    Index("fleet labels, from=" + std::to_string(info.start_unix_ns / kSecond) +
                          "&until=" + std::to_string((end_ns + kSecond - 1) / kSecond) + ";"));
    } else if (!info.command.empty()) {
      top.add_int64(pprof::Profile::kComment, Index("command: " + info.command));
    }
    for (const std::string& note : profile_.notes())
      top.add_int64(pprof::Profile::kComment, Index("note: " + note));
  }

  const Profile& profile_;
  const ProfileTables& tables_ = profile_.tables();
  const Tracks tracks_{profile_, false};
  // These two, and their functions, are numbered after the tables' own.
  const LocationId unknown_location_ = static_cast<LocationId>(tables_.locations.size());
  const LocationId lost_location_ = unknown_location_ + 1;
  BufferedOutput out_;
  std::optional<FleetLabels> fleet_;
  Numbering<8> label_sets_;
  std::vector<std::string> labels_;  // by that number, as fields of a sample
  std::vector<Sum> sums_;
  PairMap numbers_of_sums_;  // from 1
  std::vector<bool> used_locations_ = std::vector<bool>(tables_.locations.size() + 2);
  std::vector<bool> used_functions_ = std::vector<bool>(tables_.functions.size() + 2);
  std::map<std::pair<FunctionId, StringId>, uint64_t> functions_in_other_files_;
  std::map<ModuleId, bool> module_has_lines_;  // of those that are used
  std::vector<int64_t> thread_times_ns_ = std::vector<int64_t>(tables_.threads.size());
  std::deque<std::string> strings_;
  std::unordered_map<std::string_view, int64_t> indices_;
};

}  // namespace

Status WritePprof(const Profile& profile, ByteSink& sink, bool fleet_labels) {
  PprofWriter writer(profile, sink, fleet_labels);
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) { writer.Add(sample); }}));
  return writer.Finish();
}

}  // namespace isoprof
