#include "tests/contract/support.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <span>

namespace contract {

Sample::Sample(const isoprof_sample& sample)
    : time_ns(sample.time_ns),
      weight_ns(sample.weight_ns),
      isolate(sample.isolate),
      isolate_name(sample.isolate_name),
      thread_name(sample.thread_name),
      vm_tag(sample.vm_tag),
      user_tag(sample.user_tag),
      tid(sample.tid),
      role(sample.role) {
  for (const isoprof_frame& frame : std::span(sample.frames, sample.frame_count)) {
    if (frame.kind != ISOPROF_FRAME_KERNEL)
      frames.push_back({frame.function, frame.file, frame.line, frame.kind});
  }
}

size_t Sample::Count(const std::string& function) const {
  return std::count_if(frames.begin(), frames.end(),
                       [&](const Frame& frame) { return frame.function == function; });
}

Names Sample::Functions() const {
  Names functions;
  for (const Frame& frame : frames) functions.push_back(frame.function);
  return functions;
}

Trace::Trace(const std::string& path) {
  const auto trace = nlohmann::json::parse(std::ifstream(path));
  samples = trace.at("otherData").at("samples");
  std::map<int64_t, std::string> tracks;
  for (const auto& event : trace.at("traceEvents")) {
    if (event.at("name") == "thread_name") tracks[event.at("tid")] = event.at("args").at("name");
  }
  for (const auto& event : trace.at("traceEvents")) {
    if (event.at("name") == "ProfileChunk") {
      for (const auto& node : event.at("args").at("data").at("cpuProfile").at("nodes")) {
        functions.insert(node.at("callFrame").at("functionName").get<std::string>());
      }
    } else if (event.at("ph") != "M" && event.at("ph") != "P" && event.at("cat") != "isoprof") {
      events.push_back({event.at("name"), event.at("ph"), event.at("cat"), tracks[event.at("tid")],
                        event.at("ts"), event.value("dur", 0.0), event.at("args").dump()});
    }
  }
}

Names Trace::EventNames() const {
  Names names;
  for (const TraceEvent& event : events) names.push_back(event.name);
  return names;
}

TraceEvent Trace::Only(const std::string& name) const {
  const auto is_it = [&](const TraceEvent& event) { return event.name == name; };
  const auto count = std::count_if(events.begin(), events.end(), is_it);
  EXPECT_EQ(count, 1) << "events called " << name;
  return count == 0 ? TraceEvent() : *std::find_if(events.begin(), events.end(), is_it);
}

Samples Buffered(isoprof_isolate isolate) {
  Samples samples;
  const auto keep = [](const isoprof_sample* sample, void* into) {
    static_cast<Samples*>(into)->emplace_back(*sample);
    return true;
  };
  EXPECT_OK(isoprof_visit_samples(isolate, keep, &samples));
  return samples;
}

Samples In(const std::string& function, const Samples& samples) {
  Samples found;
  for (const Sample& sample : samples) {
    if (sample.Count(function) > 0) found.push_back(sample);
  }
  return found;
}

NameSet Distinct(const Samples& samples, std::string Sample::*field) {
  NameSet values;
  for (const Sample& sample : samples) values.insert(sample.*field);
  return values;
}

int64_t Weight(const Samples& samples) {
  int64_t weight_ns = 0;
  for (const Sample& sample : samples) weight_ns += sample.weight_ns;
  return weight_ns;
}

int64_t MedianGap(const Samples& samples) {
  std::vector<int64_t> gaps;
  for (size_t i = 1; i < samples.size(); ++i)
    gaps.push_back(samples[i].time_ns - samples[i - 1].time_ns);
  std::sort(gaps.begin(), gaps.end());
  return gaps.at(gaps.size() / 2);
}

int64_t SampledTime(isoprof_isolate isolate) {
  return isoprof_sampled_time(isolate, ISOPROF_ANY_TAG, ISOPROF_ANY_TAG);
}

void Until(const std::function<bool()>& done, const std::function<void()>& step) {
  for (const int64_t deadline_ns = isoprof_now() + 60'000 * kMs; !done(); step()) {
    ASSERT_LT(isoprof_now(), deadline_ns) << "waited in vain";
  }
}

void UntilSampled(int64_t time_ns, const std::function<void()>& step) {
  // A visit brings the total up to date, so that no earlier work counts.
  EXPECT_OK(isoprof_visit_samples(
      0, [](const isoprof_sample*, void*) { return false; }, nullptr));
  const int64_t goal_ns = SampledTime() + time_ns;
  Until([&] { return SampledTime() >= goal_ns; }, step);
}

void WorkIn(isoprof_isolate isolate, void (*work)(int), int units) {
  const isoprof_scope scope = isoprof_isolate_enter(isolate);
  work(units);
  isoprof_isolate_exit(scope);
}

void Instant(const char* stream, const std::string& name) {
  const isoprof_arg text = isoprof_arg_event_name(name.c_str());
  isoprof_instant(isoprof_stream_get(stream), 0, &text, 1);
}

void Skip(const std::string& reason) {
  const char* ci = std::getenv("CI");
  if (ci && *ci) FAIL() << "CI must run every test, but " << reason;
  GTEST_SKIP() << reason;
}

bool Start(const isoprof_sampling_options& options) {
  const isoprof_status status = isoprof_start(&options);
  if (status == ISOPROF_ERROR_UNAVAILABLE) {
    Skip(isoprof_last_error());
  } else {
    EXPECT_OK(status);
  }
  return status == ISOPROF_OK;
}

InFolder::InFolder() {
  namespace fs = std::filesystem;
  const std::string prefix = std::string("isoprof-contract-") +
                             testing::UnitTest::GetInstance()->current_test_info()->name();
  // Without fork, a death test's child starts the test again. It must share its parent's folder.
  if (testing::internal::InDeathTestChild()) {
    for (const auto& entry : fs::directory_iterator(fs::temp_directory_path())) {
      if (entry.path().filename().string().starts_with(prefix) &&
          (folder_.empty() || entry.last_write_time() > fs::last_write_time(folder_))) {
        folder_ = entry.path();
      }
    }
  } else {
    do {
      folder_ = fs::temp_directory_path() / (prefix + std::to_string(std::random_device()()));
    } while (!fs::create_directory(folder_));
  }
  std::filesystem::current_path(folder_);
}

InFolder::~InFolder() {
  // The user that a launcher switched to may have no right to go back.
  std::error_code ignored;
  std::filesystem::current_path(previous_, ignored);
  std::filesystem::remove_all(folder_, ignored);
}

void Contract::SetUp() {
  // A shutdown logs the totals of the process's whole life.
  Init();
  isoprof_shutdown();
  totals_before_ = totals_;
  Init();
}

void Contract::Init() {
  const auto read_total = [](const char* text, void* data) {
    auto& self = *static_cast<Contract*>(data);
    const std::string line = text;
    if (!line.starts_with("api.")) return;
    const std::lock_guard lock(self.log_mutex_);
    const size_t colon = line.find(':');
    self.totals_[line.substr(0, colon)] = std::stoll(line.substr(colon + 1));
  };
  const isoprof_options options{sizeof options, read_total, this};
  EXPECT_OK(isoprof_init(&options));
}

std::map<std::string, int64_t> Contract::ShutDownAndCount() {
  isoprof_shutdown();
  std::map<std::string, int64_t> counts;
  for (const auto& [name, total] : totals_) {
    if (total != totals_before_[name]) counts[name] = total - totals_before_[name];
  }
  return counts;
}

Trace Contract::Write(isoprof_isolate isolate, bool per_thread) {
  const isoprof_write_options options{sizeof options, isolate, per_thread};
  EXPECT_OK(isoprof_write_with("trace.json", &options));
  return Trace("trace.json");
}

void Contract::KeepEvent(const isoprof_event* event, void* self) {
  Names args;
  for (size_t i = 0; i < event->arg_count; ++i) {
    const isoprof_arg& arg = event->args[i];
    args.push_back(std::string(event->arg_keys[i]) + "=" +
                   (arg.type == ISOPROF_ARG_INT     ? std::to_string(arg.value.integer)
                    : arg.type == ISOPROF_ARG_FLOAT ? std::to_string(arg.value.real)
                                                    : arg.value.string));
  }
  static_cast<Contract*>(self)->events_.push_back(
      {event->kind, event->tid, event->time_ns, event->duration_ns, event->isolate_name,
       event->thread_name, event->stream, event->name, event->async_id, event->value, args,
       event->unfinished});
}

}  // namespace contract
