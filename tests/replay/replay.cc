#include "tests/replay/replay.h"

#include <cstring>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "base/text.h"
#include "in_target/timeline/event_writer.h"
#include "profile/profile.h"
#include "store/file/reader.h"
#include "tests/replay/saved_events.h"

namespace isoprof {
namespace {

template <typename T>
T Next(std::istream& words, T otherwise) {
  T value{};
  return words >> value ? value : otherwise;
}

std::string NextText(std::istream& words) {
  std::string text;
  words >> std::quoted(text);
  return text;
}

template <typename T>
T& Must(T& result) {
  if (!result.ok()) throw std::runtime_error(result.error().message);
  return result;
}

// Later than the last that it gave.
int64_t NextTime() {
  const int64_t before_ns = MonotonicNow();
  while (MonotonicNow() == before_ns) {
  }
  return MonotonicNow();
}

}  // namespace

Replay::Replay(Source source, RecordSink* sink)
    : source_(source), pipeline_(sink ? *sink : *writer_, {.streams = "all"}, *this, machine_) {}

Replay::~Replay() { machine_->Unstick(); }

std::optional<std::vector<uint32_t>> Replay::ListTargets() {
  if (source_ == Source::kTellsSome) return std::nullopt;
  const auto lock = machine_->Lock();
  std::vector<uint32_t> pids;
  for (const auto& [pid, process] : machine_->processes) {
    if (process.is_target) pids.push_back(pid);
  }
  return pids;
}

void Replay::Wait(int64_t timeout_ns) {
  std::this_thread::sleep_for(std::chrono::nanoseconds(timeout_ns));
}

void Replay::Drain(int64_t, CaptureSink& sink) {
  for (const Event& event : std::exchange(events_, {})) event(sink);
}

void Replay::Round() {
  pipeline_.Round(std::exchange(offers_, {}));
  // A gap closes only in a round after the process was read.
  for (int quiet = 0; quiet < 2; quiet = pipeline_.has_work() ? 0 : quiet + 1) {
    if (!machine_->stuck.empty()) return;
    pipeline_.context().errands.WaitUntilIdle(60 * kSecond);
    pipeline_.Round();
  }
}

Replay& Replay::Run(const std::string& script) {
  for (std::string_view line : Split(script, "\n")) {
    const bool is_lost = line.starts_with('-');
    std::istringstream words{std::string(line.substr(is_lost))};
    const auto verb = Next<std::string>(words, "");
    if (verb == "round") {
      Round();
    } else if (verb == "attach") {
      const Status attached = pipeline_.Attach(Next(words, 0U), TargetStart::kNow);
      Must(attached);
    } else if (Event event = Happen(verb, words); event && !is_lost) {
      events_.push_back(std::move(event));
    }
  }
  return *this;
}

Replay::Event Replay::Happen(const std::string& verb, std::istream& words) {
  const auto lock = machine_->Lock();
  if (verb == "lost") {
    lost_until_ns_ = std::make_shared<int64_t>(INT64_MAX);
    return [until_ns = lost_until_ns_](CaptureSink& sink) { sink.OnChangesLost(*until_ns); };
  }
  if (verb == "found") {
    *lost_until_ns_ = NextTime();
  } else if (verb == "write") {
    Machine::Content& content = machine_->files.at(NextText(words));
    content = {NextText(words), content.inode, NextTime()};
  } else if (verb == "stick") {
    machine_->stuck.insert(NextText(words));
  } else if (verb == "capture") {
    const auto record = std::make_shared<SavedCapture>(NextText(words));
    return [record](CaptureSink& sink) { sink.OnCapture(record->capture()); };
  } else {
    const auto pid = Next(words, 0U);
    Event event = HappenToProcess(verb, pid, words);
    // As BPF does, it sends the captures of all its targets, and the changes of those followed.
    if (!event || verb == "sample" || verb == "stranger" || source_ == Source::kTellsSome)
      return event;
    return [pid, event](CaptureSink& sink) {
      if (sink.Follows(pid)) event(sink);
    };
  }
  return nullptr;
}

Replay::Event Replay::HappenToProcess(const std::string& verb, uint32_t pid, std::istream& words) {
  auto& processes = machine_->processes;
  if (verb == "run" || verb == "stranger") {
    processes[pid] = {.threads = {{pid, NextText(words)}}, .is_target = verb == "run"};
    if (verb == "run") return nullptr;
    return [pid](CaptureSink& sink) { sink.OnProcessGone(pid); };
  }
  Machine::Process& process = processes.at(pid);
  if (verb == "fork" || verb == "thread") {
    const auto child = Next(words, 0U);
    const auto creator = Next(words, pid);
    const std::string name = process.threads[creator];
    if (verb == "fork") processes[child] = {{{child, name}}, process.mappings};
    if (verb == "thread") process.threads[child] = name;
    const uint32_t child_pid = verb == "fork" ? child : pid;
    return [=](CaptureSink& sink) { sink.OnFork(pid, creator, child_pid, child); };
  }
  if (verb == "exec") {
    const std::string name = NextText(words);
    process = {{{pid, name}}};
    return [=](CaptureSink& sink) { sink.OnExec(pid, name); };
  }
  if (verb == "name") {
    const auto tid = Next(words, 0U);
    const std::string name = process.threads[tid] = NextText(words);
    return [=](CaptureSink& sink) { sink.OnThreadName(pid, tid, name); };
  }
  if (verb == "exit") {
    const auto tid = Next(words, pid);
    process.threads.erase(tid);
    if (process.threads.empty()) processes.erase(pid);
    return [=](CaptureSink& sink) { sink.OnThreadExit(pid, tid); };
  }
  if (verb == "unmap") return process.mappings.erase(Next<uint64_t>(words >> std::hex, 0)), nullptr;
  if (verb == "map") return Map(pid, words);
  if (verb == "sample") return TakeSample(pid, words);
  return HappenToVm(verb, pid, words);
}

Replay::Event Replay::Map(uint32_t pid, std::istream& words) {
  Mapping mapping{.start = Next<uint64_t>(words >> std::hex, 0), .path = NextText(words)};
  if (!mapping.path.empty()) {
    const Machine::Content content{std::string(BaseName(mapping.path)), machine_->files.size() + 1};
    mapping.inode = machine_->files.try_emplace(mapping.path, content).first->second.inode;
  }
  mapping.end = Next(words, mapping.start + 0x1000);
  mapping.file_offset = Next<uint64_t>(words, 0);
  mapping.inode = Next(words, mapping.inode);
  mapping.inode_generation = Next<uint64_t>(words, 0);
  mapping.time_ns = Next(words, source_ == Source::kTellsAll ? NextTime() : 0);
  machine_->processes[pid].mappings[mapping.start] = mapping;
  return [=](CaptureSink& sink) { sink.OnMapping(pid, mapping); };
}

Replay::Event Replay::TakeSample(uint32_t pid, std::istream& words) {
  constexpr uint64_t kStack = 0x7fff'0000;
  Capture capture{{.time_ns = static_cast<uint64_t>(NextTime()),
                   .weight = kMillisecond,
                   .pid = pid,
                   .tid = Next(words, 0U),
                   .arch = static_cast<uint8_t>(Arch::kX86_64),
                   .pc = Next<uint64_t>(words >> std::hex, 0),
                   .isolate = machine_->processes[pid].isolate,
                   .stack_address = kStack}};
  capture.header.registers[6] = capture.header.registers[7] = kStack;
  // A chain of frame records, the last of which returns to address 0.
  std::vector<uint64_t> stack;
  do {
    stack.push_back(kStack + 8 * stack.size() + 16);
    stack.push_back(Next<uint64_t>(words, 0));
  } while (stack.back() != 0);
  return [capture, stack](CaptureSink& sink) {
    Capture whole = capture;
    whole.stack = {reinterpret_cast<const char*>(stack.data()), 8 * stack.size()};
    sink.OnCapture(whole);
  };
}

Replay::Event Replay::HappenToVm(const std::string& verb, uint32_t pid, std::istream& words) {
  Machine::Process& process = machine_->processes[pid];
  if (verb == "vm") {
    auto region = OwnRegion::Create();
    process.vm = std::make_shared<VmTables>(std::move(*Must(region)));
    process.vm->region->header.pid = pid;
    process.isolate = process.vm->isolates.Create(NextText(words));
    return
        [pid](CaptureSink& sink) { sink.OnMapping(pid, {.path = "/memfd:" ISOPROF_REGION_NAME}); };
  }
  if (verb == "handover") {
    process.vm->streams.ExpectRecorder("all");
    auto memory = process.vm->region.memory().Share();
    offers_.push_back({.pid = pid, .memory = std::move(*Must(memory))});
  } else if (verb == "event") {
    const auto stream = static_cast<uint8_t>(process.vm->streams.Get("stream"));
    process.vm->streams.Review();
    isoprof_slot& slot = process.vm->region->slots[0];
    slot.state.tid = pid;
    EventWriter writer(*process.vm, slot);
    if (process.vm->region->switches.flags[stream])
      writer.Write({.kind = 1, .stream = stream, .ticks = process.vm->region.Ticks()}, 0);
    writer.CloseBlock();
  } else {
    throw std::runtime_error("a script has no '" + verb + "'");
  }
  return nullptr;
}

std::string Replay::Result() {
  Round();
  const Status merged = pipeline_.Finish({});
  Must(merged);
  const Status finished = writer_->Finish();
  Must(finished);
  return DescribeRecording(recording_);
}

std::string DescribeRecording(const ByteSource& recording) {
  auto source = OpenRecording(recording, "replay");
  auto profile = Profile::Load(**Must(source));
  const ProfileTables& tables = Must(profile)->tables();
  std::string text = "\n";
  const auto describe = [&](const Sample& sample) {
    std::string frames;
    for (StackId id = sample.stack; id != 0; id = tables.stacks[id].caller) {
      const ProfileLocation& location = tables.locations[tables.stacks[id].location];
      const ProfileFunction& function = tables.functions[location.frames.back().function];
      if (function.kind != FrameKind::kKernel)
        frames.insert(0, " " + tables.strings[function.name]);
    }
    const Thread& thread = tables.threads[sample.thread];
    text += std::to_string(thread.pid) + " " + tables.strings[thread.process_name] + "/" +
            tables.strings[thread.name];
    if (sample.isolate != 0)
      text += " [" + tables.strings[tables.isolates[sample.isolate].name] + "]";
    text += ":" + frames + "\n";
  };
  const Status walked = profile->WalkInOrder({.sample = describe});
  Must(walked);
  if (profile->totals().events != 0)
    text += "events: " + std::to_string(profile->totals().events) + "\n";
  for (const auto& [name, total] : profile->tallies())
    text += name + ": " + std::to_string(total) + "\n";
  for (const std::string& note : profile->notes()) text += "note: " + note + "\n";
  return text;
}

}  // namespace isoprof
