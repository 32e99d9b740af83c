// Every format gives each stack of a random profile the time that was put in.
#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
#include "export/page/html_data.h"
#include "store/file/reader.h"
#include "tests/support/profile_builder.h"
#include "tests/unit/export/trace.h"

namespace isoprof {
namespace {

using protozero::pbf_reader;
using Path = std::vector<std::string>;  // the root first

constexpr int64_t kPeriodUs = ProfileBuilder::kPeriodNs / 1000;

// Leaves out the frames that stand for tags and states.
void AddTime(Times& times, const Path& path, int64_t time_us) {
  std::string key;
  for (const std::string& name : path) {
    if (name.find(": ") == std::string::npos && name != "[blocked]" && name != "[waiting for CPU]")
      key.append(key.empty() ? "" : ";") += name;
  }
  if (time_us != 0) times[key.empty() || key == "[no stack]" ? "[unknown]" : key] += time_us;
}

// Perfetto counts wall time in periods, and two formats have only microseconds, so weights are
// whole ones.
Times FillAtRandom(ProfileBuilder& b, uint32_t seed) {
  std::mt19937 random(seed);
  const bool wall = seed % 2 == 0;
  b.info.mode = wall ? Mode::kWall : Mode::kCpu;
  const auto any = [&](std::vector<uint32_t> ids) { return ids[random() % ids.size()]; };
  const std::vector<uint32_t> threads = {0, b.MainThread(), b.AddThread("a", 2),
                                         b.AddThread("b", 7, 7)};
  const std::vector<uint32_t> isolates = {0, b.AddIsolate("x"), b.AddIsolate("y", 7)};
  const std::vector<uint32_t> tags = {0, 0, b.String("GC"), b.String("load")};
  std::vector<std::pair<StackId, Path>> stacks(1);
  while (stacks.size() < 30) {
    auto [stack, path] = stacks[random() % stacks.size()];
    std::vector<Frame> inlined(1 + random() % 2);
    for (auto frame = inlined.rbegin(); frame != inlined.rend(); ++frame)
      *frame = {b.String(path.emplace_back("f" + std::to_string(random() % 4))), b.String("a.c"),
                any({0, 1, 2})};
    stacks.emplace_back(b.AddStack(stack, b.AddLocation({.address = random() % 3}, inlined)), path);
  }

  Times times;
  for (uint32_t count = seed * seed; count > 0; --count) {
    const auto time_ns = static_cast<int64_t>(random() % 500'000 * 1000);
    const auto periods = static_cast<int64_t>(random() % 4);
    if (random() % 20 == 0) {
      b.AddLoss({time_ns, static_cast<uint64_t>(periods), periods * ProfileBuilder::kPeriodNs});
      AddTime(times, {"[lost]"}, periods * kPeriodUs);
      continue;
    }
    const auto weight_us = wall ? periods * kPeriodUs : static_cast<int64_t>(1 + random() % 3000);
    const auto& [stack, path] = stacks[random() % stacks.size()];
    b.AddSample({}) = {time_ns,
                       weight_us * 1000,
                       stack,
                       any(threads),
                       any(isolates),
                       any(tags),
                       any(tags),
                       static_cast<uint16_t>(random() % 4),
                       static_cast<Role>(random() % 3),
                       static_cast<ThreadState>(wall ? random() % 3 : 0)};
    AddTime(times, path, weight_us);
  }
  return times;
}

Path PathOf(std::string_view text) {
  const std::vector<std::string_view> names = Split(text, ";");
  return {names.begin(), names.end()};
}

Times TimesOfFolded(const RecordSource& source) {
  Times times;
  const std::string text = ExportOf(source, Format::kFolded).bytes;
  for (const std::string_view line : Split(text, "\n")) {
    const size_t space = line.rfind(' ');
    AddTime(times, PathOf(line.substr(0, space)), std::stoll(std::string(line.substr(space))));
  }
  return times;
}

Times TimesOfChrome(const RecordSource& source, ExportOptions options) {
  Times times;
  for (const auto& [path, time_us] : Trace(source, options).times)
    AddTime(times, PathOf(path.substr(path.find(';'))), time_us);
  return times;
}

// All the values of an integer field, packed or not.
std::vector<uint64_t> Integers(pbf_reader message, uint32_t field) {
  std::vector<uint64_t> values;
  while (message.next(field)) {
    if (message.wire_type() == protozero::pbf_wire_type::varint) {
      values.push_back(message.get_uint64());
    } else {
      for (const uint64_t value : message.get_packed_uint64()) values.push_back(value);
    }
  }
  return values;
}

uint64_t Integer(pbf_reader message, uint32_t field) {
  return message.next(field) ? message.get_uint64() : 0;
}

// Messages by their first field, which is their id.
std::map<uint64_t, pbf_reader> ById(const std::vector<pbf_reader>& messages) {
  std::map<uint64_t, pbf_reader> found;
  for (const pbf_reader& message : messages) found[Integer(message, 1)] = message;
  return found;
}

Times TimesOfPprof(const RecordSource& source) {
  const std::string bytes = Gunzip(ExportOf(source, Format::kPprof).bytes);
  const auto strings = Fields(bytes, {6});
  const auto locations = ById(Fields(bytes, {4}));
  const auto functions = ById(Fields(bytes, {5}));
  Times times;
  for (const pbf_reader& sample : Fields(bytes, {2})) {
    Path path;
    for (const uint64_t id : Integers(sample, 1)) {
      for (pbf_reader location = locations.at(id); location.next(4);) {
        const pbf_reader function = functions.at(Integer(location.get_message(), 1));
        path.insert(path.begin(), strings.at(Integer(function, 2)).data().to_string());
      }
    }
    AddTime(times, path, static_cast<int64_t>(Integers(sample, 2).at(1) / 1000));
  }
  return times;
}

Times TimesOfPerfetto(const ProfileBuilder& source, ExportOptions options) {
  const std::string bytes = ExportOf(source, Format::kPerfetto, options).bytes;
  const auto names = ById(Fields(bytes, {1, 12, 5}));
  const auto frames = ById(Fields(bytes, {1, 12, 6}));
  const auto stacks = ById(Fields(bytes, {1, 12, 7}));
  std::map<uint64_t, int64_t> clocks_us;  // by CPU
  Times times;
  for (const pbf_reader& sample : Fields(bytes, {1, 66})) {
    if (const auto lost = static_cast<int64_t>(Integer(sample, 17))) {
      AddTime(times, {"[lost]"}, lost * kPeriodUs);
      continue;
    }
    Path path;
    for (const uint64_t id : Integers(stacks.at(Integer(sample, 4)), 2)) {
      pbf_reader name = names.at(Integer(frames.at(id), 2));
      path.push_back(name.next(2) ? name.get_string() : "");
    }
    const auto clock_us = static_cast<int64_t>(Integer(sample, 6) / 1000);
    const int64_t step_us = clock_us - std::exchange(clocks_us[Integer(sample, 1)], clock_us);
    AddTime(times, path, source.info.mode == Mode::kWall ? kPeriodUs : step_us);
  }
  return times;
}

// A run of the page's columns that is one block.
std::vector<std::vector<uint64_t>> TakeRows(std::string_view& bytes, size_t columns) {
  const auto take = [&]() -> uint64_t {
    return static_cast<uint8_t>(std::exchange(bytes, bytes.substr(1)).front());
  };
  size_t count = 0;
  for (int byte = 0; byte < 4; ++byte) count |= take() << 8 * byte;
  std::vector rows(count, std::vector<uint64_t>(columns));
  for (size_t column = 0; count != 0 && column < columns; ++column) {
    for (uint64_t byte = 0, width = take(); byte < width; ++byte) {
      for (auto& row : rows) row[column] |= take() << 8 * byte;
    }
  }
  return rows;
}

Times TimesOfPage(const RecordSource& source) {
  const Result<Profile> profile = Profile::Load(source);
  PageData data(*profile);
  MemoryBytes packed, text;
  EXPECT_TRUE(data.WriteNumbers(packed).ok() && data.WriteTables(text).ok());
  const json tables = json::parse(text.bytes());
  std::string_view bytes = packed.bytes();
  const auto samples = TakeRows(bytes, 4);
  const auto stacks = TakeRows(bytes, 2);
  const auto nodes = TakeRows(bytes, 2);
  std::vector<Path> paths(1);
  for (const auto& node : std::span(nodes).subspan(1)) {
    Path path = paths.back();
    path.resize(path.size() - node[0]);
    path.push_back(tables["functions"].at(node[1])["name"]);
    paths.push_back(path);
  }
  Times times;
  for (const auto& sample : samples)
    AddTime(times, paths.at(stacks.at(sample[1])[0]), static_cast<int64_t>(sample[3] / 1000));
  return times;
}

TEST(Export, EveryFormatGivesEachStackOfARandomProfileItsTime) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    ProfileBuilder builder;
    const Times times = FillAtRandom(builder, seed);
    const ExportOptions options{.per_thread = seed % 3 == 0};
    EXPECT_EQ(TimesOfFolded(builder), times);
    EXPECT_EQ(TimesOfChrome(builder, options), times);
    EXPECT_EQ(TimesOfPprof(builder), times);
    EXPECT_EQ(TimesOfPerfetto(builder, options), times);
    EXPECT_EQ(TimesOfPage(builder), times);
    const MemoryBytes copy(ExportOf(builder, Format::kRecording).bytes);
    EXPECT_EQ(TimesOfFolded(**OpenRecording(copy, "copy")), times);
  }
}

}  // namespace
}  // namespace isoprof
