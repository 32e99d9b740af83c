#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <random>

#include "store/file/chunk.h"
#include "store/file/reader.h"
#include "store/file/writer.h"
#include "tests/support/record_log.h"

namespace isoprof {
namespace {

using namespace std::string_literals;

void SendRandom(RecordSink& sink, uint64_t seed, int count) {
  std::mt19937_64 random(seed);
  const auto u64 = [&] {
    const uint64_t shift = random() % 80;
    return shift < 64 ? random() >> shift : shift < 76 ? 0 : uint64_t{1} << 63;
  };
  const auto i64 = [&] { return static_cast<int64_t>(u64()); };
  const auto u32 = [&] { return static_cast<uint32_t>(u64()); };
  const auto role = [&] { return static_cast<Role>(random() % 3); };
  while (count-- > 0) {
    std::string text(random() % 6, ' ');
    for (char& c : text) c = static_cast<char>(random());
    const Frame frames[] = {{u32(), u32(), u32(), u32()}, {}};
    const Argument arguments[] = {{u32(), i64()}, {u32(), std::bit_cast<double>(u64())}, {0, text}};
    switch (random() % 18) {
      case 0:
        sink.OnInfo(
            {text, "x" + text, static_cast<Mode>(random() % 2), u32(), i64(), i64(), i64(), i64()});
        break;
      case 1:
        sink.OnString(u32(), text);
        break;
      case 2:
        sink.OnModule({u32(), u32(), u32()});
        break;
      case 3:
        sink.OnLocation({u32(),
                         static_cast<FrameKind>(random() % 5),
                         u32(),
                         u64(),
                         {frames, random() % 3},
                         u32() == 0,
                         u32()});
        break;
      case 4:
        sink.OnStack({u32(), u32(), u32()});
        break;
      case 5:
        sink.OnThread({u32(), u32(), u32(), u32(), u32()});
        break;
      case 6:
        sink.OnIsolate({u32(), u32(), u32()});
        break;
      case 7:
        sink.OnLoss({i64(), u64(), i64()});
        break;
      case 8:
        sink.OnIdleTime({u32(), i64(), i64(), i64()});
        break;
      case 9:
        sink.OnIsolateRun({u32(), u32(), role(), i64(), i64()});
        break;
      case 10:
        sink.OnTally(text, u64());
        break;
      case 11:
        sink.OnForget();
        break;
      case 12:
      case 13:
        sink.OnEvent({static_cast<EventKind>(random() % 6),
                      role(),
                      u32() == 0,
                      i64(),
                      i64(),
                      u32(),
                      u32(),
                      u32(),
                      u32(),
                      text,
                      u64(),
                      std::bit_cast<double>(u64()),
                      {arguments, random() % 4}});
        break;
      default:
        sink.OnSample({i64(), i64(), u32(), u32(), u32(), u32(), u32(),
                       static_cast<uint16_t>(u32()), role(),
                       static_cast<ThreadState>(random() % 3)});
    }
  }
}

Log Read(const std::string& file) {
  const MemoryBytes bytes(file);
  const auto source = OpenRecording(bytes, "test");
  Log log;
  EXPECT_TRUE(source.ok() && (*source)->Replay(log).ok()) << source.error().message;
  return log;
}

TEST(Recording, RandomRecordsComeBack) {
  for (const int count : {0, 1, 2, 10, 100, 1000, 50'000}) {
    MemoryBytes bytes;
    const auto writer = RecordingWriter::Create(bytes);
    Log sent;
    SendRandom(sent, count, count);
    SendRandom(*writer, count, count);
    writer->OnNote("a note");
    ASSERT_TRUE(writer->Finish().ok());
    const Log got = Read(bytes.bytes());
    EXPECT_TRUE(got.records == sent.records && got.samples == sent.samples) << count;
    EXPECT_EQ(got.notes, Lines{"a note"});
  }
}

TEST(Recording, AnyCutOrFlippedBitLeavesTheChunksBeforeItAndANote) {
  MemoryBytes bytes;
  const auto writer = RecordingWriter::Create(bytes);
  std::vector<Log> prefixes(1);
  std::vector<size_t> ends;
  for (int seed = 1; seed <= 3; ++seed) {
    prefixes.push_back(prefixes.back());
    SendRandom(prefixes.back(), seed, 8);
    SendRandom(*writer, seed, 8);
    ASSERT_TRUE(writer->Flush().ok());
    ends.push_back(bytes.bytes().size());
  }
  ASSERT_TRUE(writer->Finish().ok());
  const auto matches = [](const Log& got, const Log& want) {
    return got.records == want.records && got.samples == want.samples && got.notes.size() == 1;
  };
  for (size_t at = 0; at < bytes.bytes().size(); ++at) {
    const Log& intact = prefixes[std::upper_bound(ends.begin(), ends.end(), at) - ends.begin()];
    ASSERT_TRUE(at == 0 || matches(Read(bytes.bytes().substr(0, at)), intact)) << at;
    for (int bit = 0; bit < 8; ++bit) {
      std::string file = bytes.bytes();
      file[at] = static_cast<char>(file[at] ^ 1 << bit);
      ASSERT_TRUE(matches(Read(file), at < kFileHeaderSize ? prefixes.back() : intact)) << at;
    }
  }
}

TEST(Recording, RefusalsNameTheCause) {
  for (const auto& [file, cause] : {std::pair{""s, "empty"},
                                    {"{}"s, "not an isoprof recording"},
                                    {FileHeader(3), "newer isoprof"}}) {
    const MemoryBytes bytes(file);
    EXPECT_NE(OpenRecording(bytes, "x").error().message.find(cause), std::string::npos) << cause;
  }
}

TEST(Recording, SkipsWhatItDoesNotKnow) {
  // Record 20; a stack with a field 9; an event of kind 99.
  const std::string content =
      "\xa2\x01\x01x"
      "\x2a\x06\x08\x07\x48\x01\x18\x05"
      "\x62\x02\x08\x63";
  const Log got = Read(FileHeader() + *PackChunk(static_cast<ChunkKind>(77), "junk") +
                       *PackChunk(ChunkKind::kRecords, content) + *PackChunk(ChunkKind::kEnd, ""));
  EXPECT_EQ(got.records, Lines{"stack 7 0 5 "});
  EXPECT_EQ(got.notes, Lines{});
}

TEST(Recording, MalformedOrOversizedRecordsGiveANote) {
  EXPECT_EQ(Read(FileHeader() + *PackChunk(ChunkKind::kRecords, "\x2a\x7f") +
                 *PackChunk(ChunkKind::kEnd, ""))
                .notes.size(),
            1U);
  MemoryBytes bytes;
  const auto writer = RecordingWriter::Create(bytes);
  writer->OnString(1, std::string(kMaxChunkContent, 'x'));
  writer->OnString(2, "kept");
  ASSERT_TRUE(writer->Finish().ok());
  const Log got = Read(bytes.bytes());
  EXPECT_EQ(got.records, (Lines{"tally recording.oversized 1 ", "string 2 kept "}));
  EXPECT_EQ(got.notes.size(), 1U);
}

TEST(Recording, AFileThatGrowsReplaysTheSame) {
  MemoryBytes bytes;
  const auto writer = RecordingWriter::Create(bytes);
  writer->OnSample({});
  ASSERT_TRUE(writer->Flush().ok());
  const auto source = OpenRecording(bytes, "test");
  writer->OnSample({});
  ASSERT_TRUE(writer->Finish().ok());
  Log got;
  ASSERT_TRUE((*source)->Replay(got).ok());
  EXPECT_EQ(got.samples.size(), 1U);
  EXPECT_EQ(got.notes.size(), 1U);
}

TEST(Recording, ASampleTakesUnderSevenBytes) {
  MemoryBytes bytes;
  const auto writer = RecordingWriter::Create(bytes);
  std::mt19937 random(1);
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  constexpr int kCount = 50'000;
  for (int64_t i = 1; i <= kCount; ++i) {
    writer->OnSample({i * 1'000'000 + below(20'000), 1'000'000, below(20'000), below(8)});
    ASSERT_TRUE(i % 1000 != 0 || writer->Flush().ok());
  }
  EXPECT_LT(bytes.bytes().size(), 7U * kCount);
}

}  // namespace
}  // namespace isoprof
