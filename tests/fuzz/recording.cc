// Recordings, through a Profile to the reports, exports and comparisons. An input is a Question,
// and then a whole file or, since few mutations survive a checksum, the content of one chunk.
// Further recordings may follow, each after kNextRun.
#include <deque>
#include <nlohmann/json.hpp>

#include "base/units.h"
#include "export/export.h"
#include "export/page/html.h"
#include "export/perfetto/perfetto_samples.h"
#include "profile/diff/diff.h"
#include "profile/joiner.h"
#include "profile/stack_view.h"
#include "profile/summary.h"
#include "report/report.h"
#include "store/file/chunk.h"
#include "store/file/reader.h"
#include "store/file/writer.h"
#include "tests/fuzz/target.h"
#include "tests/support/profile_builder.h"

namespace isoprof::fuzz {
namespace {

constexpr std::string_view kNextRun = "NEXT RUN";

struct Question {
  enum Kind : uint8_t {
    kCopy,
    kChrome,
    kPerfetto,
    kPprof,
    kFolded,
    kPage,
    kReport,
    kSlowest,
    kStalls,
    kDiff,
    kJoin,
    kKinds
  };
  enum Flag : uint8_t {
    kTree = 1,
    kCallers = 2,
    kByTotal = 4,
    kOwnCode = 8,
    kJson = 16,
    kOtherTracks = 32,
    kFewRows = 64,
    kNarrow = 128
  };

  bool Has(Flag flag) const { return (flags & flag) != 0; }
  GroupBy group() const { return static_cast<GroupBy>(by % std::size(kGroupByNames)); }
  size_t width() const { return Has(kNarrow) ? 20 : 100; }

  uint8_t kind, by, flags;
  uint8_t filters[2];  // see FilterOf
  uint8_t from, to;    // in tenths of a millisecond
};

// Each names something that the seeds have.
Filter FilterOf(const Question& question) {
  Filter filter;
  const std::pair<std::vector<std::string>*, const char*> names[] = {
      {&filter.isolates, "page"},   {&filter.threads, "main"}, {&filter.vm_tags, "GC"},
      {&filter.user_tags, "frame"}, {&filter.processes, "1"},  {&filter.spans, "task"},
      {&filter.focus, "main"},      {&filter.hidden, "a.js"},  {&filter.cgroups, "/web"},
      {&filter.titles, "server"}};
  for (const uint8_t choice : question.filters) {
    const size_t at = choice % 32;
    if (at >= 16 && at - 16 < std::size(names))
      names[at - 16].first->push_back(names[at - 16].second);
    if (at == 1) filter.from_ns = question.from * 100'000;
    if (at == 2) filter.to_ns = (question.from + question.to + 1) * 100'000;
    if (at == 3) filter.frames = kScriptFrames;
    if (at == 4) filter.live = true;
    if (at == 5) filter.skips_waits_of_shells = true;
    if (at == 6) filter.states.push_back(static_cast<Activity>(choice / 32 % kActivities));
  }
  return filter;
}

// The fuzzer could never guess a checksum.
std::string FileAround(std::string_view content) {
  return FileHeader() + *PackChunk(ChunkKind::kRecords, content) + *PackChunk(ChunkKind::kEnd, "");
}

void ExpectCopy(const Profile& profile, const MemoryBytes& file) {
  const auto source = OpenRecording(file, "copy");
  const Result<Profile> copy = Profile::Load(**source);
  const auto totals = [](const ProfileTotals& t) {
    return std::tie(t.samples, t.weight, t.lost, t.lost_weight, t.events, t.truncated);
  };
  Expect(copy.ok() && totals(copy->totals()) == totals(profile.totals()), "a copy's totals");
}

void ExpectJson(const std::string& text) { Expect(nlohmann::json::accept(text), "valid JSON"); }

void Report(const Question& question, Profile& profile, ReportRequest request) {
  if (question.Has(Question::kFewRows)) request.limit = 1;
  if (!CheckRequest(profile.info(), request).ok()) return;
  if (question.Has(Question::kJson)) {
    const Result<std::string> json = JsonReport(profile, request);
    return ExpectJson(json.ok() ? *json : "");
  }
  if (const auto shape = OwnCodeShape(profile); shape && question.Has(Question::kOwnCode))
    Expect(profile.Reshape(*shape).ok(), "another shape");
  Expect(TextReport(profile, request, question.width()).ok(), "a report");
}

void ExpectWholeSummary(const Profile& profile, GroupBy by) {
  if (by == GroupBy::kSpan || by == GroupBy::kWaker) return;
  const auto rows = Summarize(profile, by);
  int64_t sum = 0;
  for (const SummaryRow& row : *rows) sum += row.idle ? 0 : row.cost.self;
  Expect(sum <= WholeTime(profile), "a summary counts no time twice");
}

// The runs take turns on the two sides.
void Compare(const Question& question, const std::vector<Profile>& profiles) {
  const GroupBy by = question.group();
  if (by == GroupBy::kWaker || by == GroupBy::kLine) return;
  std::vector<MeasuredRun> sides[2];
  for (size_t i = 0; i < profiles.size(); ++i) {
    Result<MeasuredRun> run = MeasureRun(profiles[i], "run", by);
    if (!run.ok() || run->totals.weight == 0) return;
    sides[i % 2].push_back(std::move(*run));
  }
  if (sides[1].empty()) return;
  const auto diff = CompareRuns(sides[0], sides[1]);
  if (!diff.ok()) return;
  DiffRequest request{.by = by};
  if (question.Has(Question::kFewRows)) request.limit = 1, request.fail_above = 0.05;
  const DiffResult result = Conclude(*diff, request.fail_above);
  const Comparison comparison{request, sides[0], sides[1], *diff, result};
  if (question.Has(Question::kJson)) return ExpectJson(DiffJson(comparison));
  Expect(!DiffText(comparison, question.width()).empty(), "a diff's text");
  MemoryBytes page;
  Expect(!question.Has(Question::kTree) ||
             WriteDiffPage(profiles[2 * diff->typical_before],
                           profiles[2 * diff->typical_after + 1], comparison, page)
                 .ok(),
         "a diff's page");
}

void Join(const std::vector<Profile>& profiles) {
  MemoryBytes file;
  const auto writer = RecordingWriter::Create(file);
  Joiner joiner(*writer);
  for (const Profile& profile : profiles) {
    if (!joiner.Add(profile, "piece").ok()) return;
  }
  joiner.Finish();
  Expect(writer->Finish().ok(), "the pieces are written as one");
  const auto joined = OpenRecording(file, "joined");
  if (joiner.CheckApart(**joined).ok()) Expect(Profile::Load(**joined).ok(), "joined pieces load");
}

void Ask(const Question& question, std::vector<Profile>& profiles) {
  Profile& profile = profiles.front();
  MemoryBytes out;
  const auto write = [&](Format format) {
    const bool other = question.Has(Question::kOtherTracks);
    Expect(Export(profile, format, out, {.per_thread = other, .fleet_labels = other}).ok(),
           "an export");
  };
  switch (question.kind % Question::kKinds) {
    case Question::kCopy:
      write(Format::kRecording);
      return ExpectCopy(profile, out);
    case Question::kChrome:
      write(Format::kChrome);
      return ExpectJson(out.bytes());
    case Question::kPerfetto:
      // One long wait may be spelled out as two million samples, which takes seconds here.
      if (profile.info().mode == Mode::kWall &&
          profile.totals().weight / PerfettoPeriod(profile) > 1000)
        return;
      return write(Format::kPerfetto);
    case Question::kPprof:
      return write(Format::kPprof);
    case Question::kFolded:
      return write(Format::kFolded);
    case Question::kPage:
      return write(Format::kHtml);
    case Question::kReport:
      ExpectWholeSummary(profile, question.group());
      return Report(question, profile,
                    {.by = question.group(),
                     .tree = question.Has(Question::kTree),
                     .callers = question.Has(Question::kCallers),
                     .sort = question.Has(Question::kByTotal) ? SortBy::kTotal : SortBy::kSelf});
    case Question::kSlowest:
      return Report(question, profile, {.slowest = 3});
    case Question::kStalls:
      return Report(question, profile, {.stalls = true});
    case Question::kDiff:
      return Compare(question, profiles);
    default:
      return Join(profiles);
  }
}

void RunRecording(std::string_view input) {
  constexpr size_t kMostRuns = 8;
  const auto question = Take<Question>(input);
  std::deque<MemoryBytes> files;
  std::vector<std::unique_ptr<RecordSource>> sources;
  std::vector<Profile> profiles;
  while (!input.empty() && profiles.size() < kMostRuns) {
    const std::string_view run = input.substr(0, input.find(kNextRun));
    input.remove_prefix(std::min(run.size() + kNextRun.size(), input.size()));
    files.emplace_back(run.starts_with(FileHeader()[0]) ? std::string(run) : FileAround(run));
    auto opened = OpenRecording(files.back(), "input");
    if (!opened.ok()) return;
    sources.push_back(std::move(*opened));
    Result<Profile> profile = Profile::Load(*sources.back(), {FilterOf(question)});
    if (!profile.ok()) return;
    profiles.push_back(std::move(*profile));
  }
  if (!profiles.empty()) Ask(question, profiles);
}

std::string FileOf(const ProfileBuilder& builder) {
  MemoryBytes file;
  const auto writer = RecordingWriter::Create(file);
  Expect(builder.Replay(*writer).ok() && writer->Finish().ok(), "a seed");
  return file.bytes();
}

std::string ContentOf(const std::string& file) {
  const Chunk chunk = *ReadChunk(MemoryBytes(file), kFileHeaderSize);
  std::string content(chunk.content_size, '\0');
  (void)UnpackChunk(chunk, content.data());
  return content;
}

std::string RecordingOfEverything(Mode mode, const Measure& measure = {}) {
  ProfileBuilder b;
  b.info.mode = mode;
  b.info.measure = measure;
  b.info.start_unix_ns = 1'700'000'000'000'000'000;
  const IsolateId page = b.AddIsolate("page");
  const ThreadId helper = b.AddThread("helper", 2);
  const LocationId inlined =
      b.AddLocation({.module = b.AddModule("/lib/a.so.1", "ab12"), .vm_tag = b.String("GC")},
                    {{b.String("inner"), b.String("a.c"), 7, 5}, {}});
  Sample& first = b.AddSample({"main", "f@a.js", "read_[k]"});
  first.user_tag = b.String("frame");
  first.cgroup = b.String("/web");
  first.title = b.String("server");
  Sample& blocked = b.AddSample({"[truncated]", "main", "g@node:fs"});
  blocked.state = ThreadState::kBlocked;
  blocked.sleeps = 1;
  b.AddSample({}).stack = b.AddStack(b.AddStack({"main"}), inlined);
  b.AddSample({"main", "main"}).thread = helper;
  for (const char* waiter : {"select@/selectors.py", "ObjectMonitor::enter", "std::get<int>"})
    b.AddSample({"run@asyncio/base_events.py", "f@/node_modules/b.js", waiter}).state =
        ThreadState::kBlocked;
  b.AddSample({"main", "f@a.js"}, 90'000'000).vm_tag = b.String(kEventLoopTag);
  b.AddSpan("task", 500'000, 2'000'000, {{b.String("n"), int64_t{1}}, {0, 0.5}, {0, "text"}});
  b.AddSpan("task", 600'000, 100'000);
  for (int kind = 0; kind <= static_cast<int>(EventKind::kFlowEnd); ++kind) {
    Event& event = b.AddEvent(static_cast<EventKind>(kind), "event", 1'000'000 + kind);
    event.duration_ns = 3'000'000;
    event.async_id = 1;
  }
  b.AddEvent(EventKind::kCounter, kResidentCounter, 1'000'000).value = 4096;
  b.AddLoss({5'000'000, 1, 1'000'000});
  b.AddIdleTime({page, 1, 9'000'000, 4'000'000});
  b.AddIsolateRun({page, b.MainThread(), Role::kMutator, 1, 3'500'000, b.String("Compile")});
  const Wake wake{2'000'000,      1'000'000,           1, 1, WakeKind::kByThread, helper, page,
                  Role::kMutator, b.AddStack({"main"})};
  b.Add([wake](RecordSink& sink) {
    sink.OnWake(wake);
    sink.OnRelease({3'000'000, 1'000'000, 1});
    sink.OnTally("truncated.no_rule", 1);
    sink.OnNote("note");
  });
  return FileOf(b);
}

// Every other one is slower in one call.
std::string RunsToCompare(int64_t count) {
  std::string runs;
  for (int64_t run = 0; run < count; ++run) {
    ProfileBuilder b;
    b.info.start_unix_ns = (1'700'000'000 + 10 * run) * kSecond;
    b.info.cpu_time_ns = 4 * kSecond;
    const int64_t weight = (1 + run % 2) * kSecond + run * kMillisecond;
    b.AddSample({"main", "f@a.js", "read_[k]"}, weight).pace = 80;
    b.AddSample({"main", run % 2 ? "new" : "old"}, kSecond).isolate = b.AddIsolate("page");
    b.AddSample({"(anonymous)@/v" + std::to_string(run % 2) + "/a.js"}, kSecond).pace =
        80 + run % 2 * 4;
    b.AddSample({"main", "(anonymous)@/b/a.js"}, kSecond).pace = 80;
    b.AddSpan("task", 0, weight);
    runs += ContentOf(FileOf(b)).append(kNextRun);
  }
  return runs;
}

Seeds RecordingSeeds() {
  Seeds seeds = {BytesOf(Question{Question::kCopy}) + RecordingOfEverything(Mode::kCpu)};
  uint8_t filter = 0;
  const auto ask = [&](Question question, const std::string& content) {
    seeds.push_back(BytesOf(question) + content);
    question.flags = Question::kJson | Question::kTree | Question::kOtherTracks;
    question.filters[0] = ++filter;
    seeds.push_back(BytesOf(question) + content);
  };
  for (const std::string& file :
       {RecordingOfEverything(Mode::kCpu), RecordingOfEverything(Mode::kWall),
        RecordingOfEverything(Mode::kCpu, {std::string(kAllocationsEvent), Unit::kBytes, 4096}),
        RecordingOfEverything(Mode::kCpu, {std::string(kFaultsEvent), Unit::kBytes, 4096})}) {
    for (uint8_t kind = 0; kind < Question::kKinds; ++kind)
      ask({kind, 0, Question::kOwnCode}, ContentOf(file));
    for (uint8_t by = 0; by < uint8_t{std::size(kGroupByNames)}; ++by)
      ask({Question::kReport, by, by % 2 ? Question::kTree : Question::kCallers}, ContentOf(file));
  }
  for (const GroupBy by : {GroupBy::kFunction, GroupBy::kIsolate, GroupBy::kSpan})
    ask({Question::kDiff, static_cast<uint8_t>(by), Question::kTree}, RunsToCompare(6));
  ask({Question::kJoin}, RunsToCompare(2));
  ask({Question::kDiff}, RunsToCompare(2));
  return seeds;
}

}  // namespace

const Target kRecording{"recording", RunRecording, RecordingSeeds};

}  // namespace isoprof::fuzz
