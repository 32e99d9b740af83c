#include "runtimes/region/region_reader.h"

#include <algorithm>
#include <functional>

#include "base/units.h"
#include "in_target/region/tallies.h"
#include "model/frame_layout_rules.h"
#include "runtimes/mix_words.h"

namespace isoprof {

RegionReader::RegionReader(VmHost& host, RegionContext& context, RegionView region,
                           TimelineReader::Start start)
    : host_(host),
      tables_(host.tables()),
      context_(context),
      region_(std::move(region)),
      names_(region_, tables_, host.pid()),
      events_(host, context, region_, names_, start) {
  BeginRound();
  if (start == TimelineReader::Start::kHandedOver) return;
  // What happened before now is no part of this recording.
  idle_.Read(region_, [](uint64_t, uint64_t) {});
  ReadHeader(false);
}

void RegionReader::LookForFrameLayout() {
  const uint32_t name = Acquire(region_->header.frame_layout);
  if (name == 0 || std::exchange(has_seen_layout_, true)) return;
  isoprof_frame_layout layout{};
  region_.NameOf(name).text.copy(reinterpret_cast<char*>(&layout), sizeof layout);
  if (const Status checked = CheckFrameLayout(layout); !checked.ok())
    return tables_.LastingNote("a VM's frames cannot be read: " + checked.error().message);
  // A process has one recipe for its region, even if that is replaced.
  frames_.emplace(host_, layout, &context_);
}

std::optional<GeneratedFunction> RegionReader::FunctionAt(uint64_t address) {
  const JitCode::Function* function = code_.Find(address);
  return function ? std::optional(GeneratedFunction{function->start}) : std::nullopt;
}

void RegionReader::Describe(const UnwoundCapture& unwound, Sample& sample,
                            std::vector<ScriptFrame>& frames) {
  const isoprof_capture& header = unwound.capture.header;
  sample.isolate = names_.Isolate(header.isolate);
  sample.role = RoleOf(sample.isolate, header.role);
  sample.vm_tag = names_.Name(header.vm_tag);
  sample.user_tag = names_.Name(header.user_tag);
  if (frames_) frames_->Describe(unwound, frames);
  const auto described = std::ssize(frames);
  anchors_.Check(unwound);
  for (const isoprof_interpreter_frame& frame : unwound.capture.interpreter_frames)
    frames.push_back({frame.anchor, names_.InterpreterFrame(frame.name, frame.line)});
  if (described != 0 && described != std::ssize(frames))
    std::ranges::stable_sort(frames, std::greater(), &ScriptFrame::anchor);
}

LocationId RegionReader::LocationOf(uint64_t address, bool) {
  JitCode::Function* function = code_.Find(address);
  if (!function) return 0;
  if (!function->file.empty()) return LocationInSource(*function, address - function->start);
  if (!tables_.IsCurrent(function->location))
    function->location =
        tables_.Cache(tables_.NamedLocation(FrameKind::kJit, function->name, true));
  return function->location.id;
}

LocationId RegionReader::LocationInSource(const JitCode::Function& function, uint64_t offset) {
  const std::vector<CodeLine>& lines = function.lines;
  const auto next = std::ranges::upper_bound(lines, offset, {}, &CodeLine::offset);
  const uint32_t line = next == lines.begin() ? 0 : next[-1].line;
  const Frame frame{tables_.String(function.name), tables_.String(function.file), line,
                    lines.empty() ? 0 : lines.front().line};
  LocationId& location =
      code_lines_.In(tables_)[MixWords({frame.function, frame.file, line, frame.function_line})];
  return location != 0 ? location
                       : location = tables_.AddLocation(
                             {.kind = FrameKind::kJit, .frames = {&frame, 1}, .has_symbol = true});
}

void RegionReader::BeginRound() {
  context_.clock.Calibrate();
  code_reader_.Read(region_, [&](const CodeReader::Change& change) {
    code_.Change(events_.TimeOf(change.ticks), {.start = change.start,
                                                .size = change.size,
                                                .name = std::string(change.name),
                                                .file = std::string(change.file),
                                                .lines = change.lines});
  });
}

bool RegionReader::EndRound(const ReaderRound& round) {
  LookForFrameLayout();
  code_.AdvanceTo(round.settled_ns);
  const bool done = events_.Read(round.reads_all);
  ReadIdleTimes(round.now_ns, round.reads_all);
  ReadHeader(true);
  return done;
}

void RegionReader::SendOpenSpans(RecordSink& to, std::optional<int64_t> end_ns) {
  if (!has_ended_) events_.SendOpenSpans(to, end_ns);
}

bool RegionReader::End(int64_t end_ns, const ReaderRound& round) {
  if (has_ended_) return true;
  context_.clock.Calibrate();
  // A region that something still writes to must not keep its reader for good.
  if (!events_.Read(round.reads_all) && !round.reads_all && round.now_ns - end_ns < 10 * kSecond)
    return false;
  SendOpenSpans(tables_.sink(), end_ns);
  ReadIdleTimes(end_ns, true);
  ReadHeader(true);
  context_.LearnStreams(region_);
  return has_ended_ = true;
}

void RegionReader::ReadHeader(bool counts) {
  for (size_t i = 0; i < tallies_.size(); ++i) {
    const uint64_t total = Acquire(region_->header.tallies[i]);
    if (counts && total > tallies_[i]) tables_.Tally(kRegionTallyNames[i], total - tallies_[i]);
    tallies_[i] = total;
  }
  const uint64_t request = Acquire(region_->header.snapshot_request);
  if (std::exchange(snapshot_request_, request) == request || !counts) return;
  const auto reason = static_cast<uint32_t>(request);
  context_.RequestSnapshot(reason == 0 ? "the VM's request" : region_.NameOf(reason).text);
}

void RegionReader::ReadIdleTimes(int64_t now_ns, bool even_if_not_due) {
  if (now_ns < idle_due_ns_ && !even_if_not_due) return;
  const uint64_t now_ticks = region_.Ticks();
  int64_t count = 0;
  idle_.Read(region_, [&](uint64_t handle, uint64_t ticks) {
    const int64_t idle_ns = std::min(events_.TimeOf(now_ticks) - events_.TimeOf(now_ticks - ticks),
                                     now_ns - idle_read_ns_);
    if (idle_ns <= 0) return;
    tables_.sink().OnIdleTime({names_.Isolate(handle), idle_read_ns_, now_ns, idle_ns});
    ++count;
  });
  idle_read_ns_ = std::max(idle_read_ns_, now_ns);
  // Thousands of idle isolates must not flood the recording.
  idle_due_ns_ = now_ns + std::clamp(count * kMillisecond, 100 * kMillisecond, 5 * kSecond);
}

}  // namespace isoprof
