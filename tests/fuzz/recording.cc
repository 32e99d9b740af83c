// A recording, through a Profile to the reports and exports. The first byte chooses what is asked.
// The rest is a whole file or, since few mutations survive a checksum, the content of one chunk.
#include "export/export.h"
#include "export/page/html.h"
#include "export/perfetto/perfetto_samples.h"
#include "profile/diff/diff.h"
#include "profile/summary.h"
#include "report/report.h"
#include "store/file/chunk.h"
#include "store/file/decoder.h"
#include "store/file/reader.h"
#include "store/file/writer.h"
#include "tests/fuzz/target.h"
#include "tests/support/profile_builder.h"

namespace isoprof::fuzz {
namespace {

enum Question : uint8_t {
  kAskCopy,
  kAskChrome,
  kAskPerfetto,
  kAskPprof,
  kAskFolded,
  kAskSummaries,
  kAskDiff,
  kAskPage,
  kQuestionBits = 7,
  kPerThread = 8,
  kFiltered = 16,
};

struct ChunkContent final : RecordSource {
  Status Replay(RecordSink& sink) const override {
    DecodeRecords(bytes, sink);
    return {};
  }
  std::string_view bytes;
};

void ExpectCopy(const Profile& profile, const MemoryBytes& file) {
  const auto source = OpenRecording(file, "copy");
  const Result<Profile> copy = Profile::Load(**source);
  const auto totals = [](const ProfileTotals& t) {
    return std::tie(t.samples, t.weight, t.lost, t.lost_weight, t.events, t.truncated);
  };
  Expect(copy.ok() && totals(copy->totals()) == totals(profile.totals()), "a copy's totals");
}

void ExpectWholeSummaries(const Profile& profile) {
  for (const GroupBy by : {GroupBy::kFunction, GroupBy::kLine, GroupBy::kIsolate, GroupBy::kThread,
                           GroupBy::kVmTag, GroupBy::kUserTag, GroupBy::kModule, GroupBy::kProcess,
                           GroupBy::kState, GroupBy::kCgroup, GroupBy::kTitle}) {
    const auto rows = Summarize(profile, by);
    int64_t sum_ns = 0;
    for (const SummaryRow& row : *rows) sum_ns += row.idle ? 0 : row.cost.self;
    Expect(sum_ns <= WholeTime(profile), "a summary counts no time twice");
  }
  Expect(SummarizeCalls(profile, Recursion::kFolded).ok(), "a call tree");
  for (const ReportRequest& request :
       {ReportRequest{.by = GroupBy::kSpan, .callers = true}, {.slowest = 3}, {.stalls = true}}) {
    Expect(TextReport(profile, request, 80).ok() && JsonReport(profile, request).ok(), "a report");
  }
}

void Compare(const Profile& before, const Profile& after, ByteSink& out) {
  const auto first = MeasureRun(before, "before", GroupBy::kIsolate);
  const auto second = MeasureRun(after, "after", GroupBy::kIsolate);
  if (!first.ok() || !second.ok() || first->totals.weight == 0 || second->totals.weight == 0)
    return;
  const auto diff = CompareRuns({&*first, 1}, {&*second, 1});
  if (!diff.ok()) return;
  const DiffRequest request;
  const DiffResult result = Conclude(*diff, std::nullopt);
  const Comparison comparison{request, {&*first, 1}, {&*second, 1}, *diff, result};
  Expect(!DiffText(comparison, 80).empty() && !DiffJson(comparison).empty(), "a diff's text");
  Expect(WriteDiffPage(before, after, comparison, out).ok(), "a diff's page");
}

void Ask(uint8_t question, const RecordSource& source) {
  const Filter filter{
      .isolates = {"page"}, .from_ns = 1000, .to_ns = 9'000'000, .frames = kScriptFrames};
  const Result<Profile> profile = Profile::Load(source, {question & kFiltered ? filter : Filter()});
  if (!profile.ok()) return;
  MemoryBytes out;
  const auto write = [&](Format format) {
    Expect(Export(*profile, format, out, {(question & kPerThread) != 0}).ok(), "an export");
  };
  switch (question & kQuestionBits) {
    case kAskCopy:
      write(Format::kRecording);
      return ExpectCopy(*profile, out);
    case kAskChrome:
      return write(Format::kChrome);
    case kAskPerfetto:
      // One long wait may be spelled out as two million samples, which takes seconds here.
      if (profile->info().mode == Mode::kWall &&
          profile->totals().weight / PerfettoPeriod(*profile) > 1000)
        return;
      return write(Format::kPerfetto);
    case kAskPprof:
      return write(Format::kPprof);
    case kAskFolded:
      return write(Format::kFolded);
    case kAskSummaries:
      return ExpectWholeSummaries(*profile);
    case kAskDiff:
      return Compare(*Profile::Load(source), *profile, out);
    default:
      return write(Format::kHtml);
  }
}

void RunRecording(std::string_view input) {
  const auto question = Take<uint8_t>(input);
  if (input.starts_with(FileHeader()[0])) {
    const MemoryBytes file{std::string(input)};
    if (const auto source = OpenRecording(file, "input"); source.ok()) Ask(question, **source);
    return;
  }
  ChunkContent content;
  content.bytes = input;
  Ask(question, content);
}

std::string RecordingOfEverything(Mode mode) {
  ProfileBuilder b;
  b.info.mode = mode;
  b.info.start_unix_ns = 1'700'000'000'000'000'000;
  const IsolateId page = b.AddIsolate("page");
  const LocationId inlined =
      b.AddLocation({.module = b.AddModule("/lib/a.so.1", "ab12"), .vm_tag = b.String("GC")},
                    {{b.String("inner"), b.String("a.c"), 7, 5}, {}});
  b.AddSample({"main", "read_[k]"}).user_tag = b.String("frame");
  b.AddSample({"[truncated]", "main"}).state = ThreadState::kBlocked;
  b.AddSample({}).stack = b.AddStack(b.AddStack({"main"}), inlined);
  b.AddSample({"main", "main"}).thread = b.AddThread("helper", 2);
  b.AddSpan("task", 500'000, 2'000'000, {{b.String("n"), int64_t{1}}, {0, 0.5}, {0, "text"}});
  for (int kind = 0; kind <= static_cast<int>(EventKind::kAsyncEnd); ++kind)
    b.AddEvent(static_cast<EventKind>(kind), "event", 1'000'000 + kind).duration_ns = 3'000'000;
  b.AddLoss({5'000'000, 1, 1'000'000});
  b.AddIdleTime({page, 1, 9'000'000, 4'000'000});
  b.AddIsolateRun({page, b.MainThread(), Role::kMutator, 1, 3'500'000, b.String("Compile")});
  b.Add([](RecordSink& sink) {
    sink.OnTally("tally", 1);
    sink.OnNote("note");
  });
  MemoryBytes file;
  const auto writer = RecordingWriter::Create(file);
  Expect(b.Replay(*writer).ok() && writer->Finish().ok(), "a seed");
  return file.bytes();
}

Seeds RecordingSeeds() {
  Seeds seeds = {BytesOf(kAskCopy) + RecordingOfEverything(Mode::kCpu)};
  for (const Mode mode : {Mode::kCpu, Mode::kWall}) {
    const Chunk chunk = *ReadChunk(MemoryBytes(RecordingOfEverything(mode)), kFileHeaderSize);
    std::string content(chunk.content_size, '\0');
    (void)UnpackChunk(chunk, content.data());
    for (int question = 0; question <= kQuestionBits; ++question) {
      const int flags = mode == Mode::kWall ? kPerThread | kFiltered : 0;
      seeds.push_back(static_cast<char>(question | flags) + content);
    }
  }
  return seeds;
}

}  // namespace

const Target kRecording{"recording", RunRecording, RecordingSeeds};

}  // namespace isoprof::fuzz
