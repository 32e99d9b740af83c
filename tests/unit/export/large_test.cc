// Recordings of many stretches, which are unpacked, sorted and packed in pieces and on all cores.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <tuple>

#include "export/export.h"
#include "store/file/chunk.h"
#include "store/file/reader.h"
#include "store/file/writer.h"
#include "tests/unit/export/exported.h"

namespace isoprof {
namespace {

constexpr int64_t kSteps = 200'000;

// Each span comes after its end, and each piece of async work outlasts a stretch. With `straggler`,
// the first span comes last of all.
MemoryBytes Large(bool straggler) {
  MemoryBytes bytes;
  const auto writer = RecordingWriter::Create(bytes);
  std::minstd_rand random;  // NOLINT(cert-msc*): the same each time
  writer->OnThread({1, 1, 1});
  for (int64_t step = 0; step < kSteps; ++step) {
    const auto early = static_cast<int64_t>(random() % 5000);
    const Argument argument{0, step};
    writer->OnSample({.time_ns = 10'000 + 10 * step - early % 30, .weight = 1 + step, .thread = 1});
    writer->OnEvent({.time_ns = 10'000 + 10 * step - early,
                     .duration_ns = early,
                     .thread = 1,
                     .arguments = {&argument, 1}});
    if (step % 25'000 != 0) continue;
    writer->OnLoss({10'000 + 10 * step, 1, 1});
    writer->OnEvent({.kind = step % 50'000 == 0 ? EventKind::kAsyncBegin : EventKind::kAsyncEnd,
                     .time_ns = 10'000 + 10 * step,
                     .thread = 1});
  }
  if (straggler) writer->OnEvent({.time_ns = 1, .duration_ns = 20 * kSteps, .thread = 1});
  EXPECT_TRUE(writer->Finish().ok());
  return bytes;
}

struct Loaded {
  Loaded(const ByteSource& bytes, Cores cores)
      : source(std::move(
            *OpenRecording(bytes, "large", RecordingEnd::kMustBeThere, {cores, Scratch(kept)}))),
        profile(std::move(*Profile::Load(*source, {.scratch = Scratch(spills), .cores = cores}))) {}

  static ScratchFactory Scratch(int& count) {
    return [&count]() -> Result<std::unique_ptr<ByteStore>> {
      return ++count, std::make_unique<MemoryBytes>();
    };
  }

  int kept = 0, spills = 0;
  std::unique_ptr<RecordSource> source;
  Profile profile;
};

using Item = std::tuple<int64_t, int64_t, int64_t>;  // time, minus the duration, a mark

ProfileVisitor Listing(std::vector<Item>& items) {
  return {
      .sample = [&](const Sample& sample) { items.emplace_back(sample.time_ns, 0, sample.weight); },
      .event =
          [&](const Event& event) {
            items.emplace_back(event.time_ns, -event.duration_ns, -std::ssize(event.arguments));
          },
      .loss = [&](const Loss& loss) { items.emplace_back(loss.time_ns, 0, -2); }};
}

std::vector<Item> StablySorted(std::vector<Item> items) {
  std::stable_sort(items.begin(), items.end(), [](const Item& a, const Item& b) {
    return std::pair(std::get<0>(a), std::get<1>(a)) < std::pair(std::get<0>(b), std::get<1>(b));
  });
  return items;
}

TEST(LargeRecordings, ComeInOrderAndNeedScratchForThatOnlyIfARecordIsFarOutOfIt) {
  for (const auto& [straggler, cores] :
       {std::pair(false, Cores::kOne), {false, Cores::kAll}, {true, Cores::kAll}}) {
    const MemoryBytes bytes = Large(straggler);
    const Loaded loaded(bytes, cores);
    std::vector<Item> recorded, ordered, spans, ordered_spans;
    ASSERT_TRUE(loaded.profile.Walk(Listing(recorded)).ok());
    ASSERT_TRUE(loaded.profile.WalkInOrder(Listing(ordered)).ok());
    EXPECT_EQ(std::ssize(recorded), 2 * kSteps + 16 + straggler);
    EXPECT_TRUE(ordered == StablySorted(recorded));
    EXPECT_EQ(loaded.spills, straggler ? 1 : 0);

    ASSERT_TRUE(loaded.profile.WalkSpans(Listing(spans).event).ok());
    ASSERT_TRUE(loaded.profile.WalkSpansInOrder(Listing(ordered_spans).event).ok());
    EXPECT_EQ(std::ssize(spans), kSteps + 4 + straggler);
    EXPECT_TRUE(ordered_spans == StablySorted(spans));
  }
}

struct CountedBytes final : ByteSource {
  explicit CountedBytes(const ByteSource& all) : bytes(all) {}
  Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const override {
    return ++reads, bytes.ReadAt(offset, into);
  }
  const ByteSource& bytes;
  mutable int reads = 0;
};

TEST(LargeRecordings, AreUnpackedOnceOrAgainIfThereIsNoScratch) {
  const MemoryBytes bytes = Large(false);
  CountedBytes counted(bytes);
  const Loaded loaded(counted, Cores::kAll);
  counted.reads = 0;
  std::vector<Item> kept, again;
  ASSERT_TRUE(loaded.profile.Walk(Listing(kept)).ok());
  EXPECT_EQ(counted.reads, 0);

  const ScratchFactory none = []() -> Result<std::unique_ptr<ByteStore>> { return Error{"full"}; };
  const auto source =
      std::move(*OpenRecording(bytes, "large", RecordingEnd::kMustBeThere, {Cores::kAll, none}));
  ASSERT_TRUE(Profile::Load(*source)->Walk(Listing(again)).ok());
  EXPECT_TRUE(kept == again);
}

TEST(LargeRecordings, LeaveMostOfASmallDiskToOthers) {
  struct Small final : ByteStore {
    explicit Small(uint64_t& count) : written(count) {}
    Status Write(std::string_view more) override {
      return written += more.size(), bytes.Write(more);
    }
    Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const override {
      return bytes.ReadAt(offset, into);
    }
    uint64_t Room() const override { return 32 << 20; }
    uint64_t& written;
    MemoryBytes bytes;
  };
  uint64_t written = 0;
  const ScratchFactory small = [&]() -> Result<std::unique_ptr<ByteStore>> {
    return std::make_unique<Small>(written);
  };
  const MemoryBytes bytes = Large(false);
  const auto source =
      OpenRecording(bytes, "large", RecordingEnd::kMustBeThere, {Cores::kAll, small});
  EXPECT_EQ(Profile::Load(**source)->totals().samples, kSteps);
  EXPECT_GT(written, 0);
  EXPECT_LE(written, 2 << 20);
}

TEST(LargeRecordings, EndAtADamagedEventAlsoForAWalkOfSamples) {
  const std::string two_samples = "\x42\x04\x0a\x02\x02\x02";
  // The event's one argument ends in the middle of a number.
  const std::string bad_event = "\x62\x04\x7a\x02\x08\x80";
  const MemoryBytes bytes(
      FileHeader() + *PackChunk(ChunkKind::kRecords, two_samples + bad_event + two_samples) +
      *PackChunk(ChunkKind::kRecords, two_samples) + *PackChunk(ChunkKind::kEnd, ""));
  const Loaded loaded(bytes, Cores::kAll);
  EXPECT_EQ(loaded.profile.totals().samples, 2);
  EXPECT_EQ(loaded.profile.totals().events, 0);
  EXPECT_EQ(loaded.profile.notes().size(), 1);
}

std::string ExportedBytes(const Profile& profile, Format format) {
  MemoryBytes out;
  EXPECT_TRUE(Export(profile, format, out, {}).ok());
  return out.bytes();
}

TEST(LargeRecordings, AreExportedAlikeOnOneCoreAndOnAll) {
  const MemoryBytes bytes = Large(false);
  const Loaded one(bytes, Cores::kOne), all(bytes, Cores::kAll);
  for (const Format format : {Format::kRecording, Format::kPerfetto, Format::kHtml})
    EXPECT_TRUE(ExportedBytes(one.profile, format) == ExportedBytes(all.profile, format));

  const std::string text = ExportedBytes(one.profile, Format::kChrome);
  ASSERT_GT(text.size(), size_t{8} << 20);
  EXPECT_TRUE(Gunzip(ExportedBytes(all.profile, Format::kChromeGzip), text.size()) == text);
}

}  // namespace
}  // namespace isoprof
