// What a backend reports, in any order that a machine could give, through the recorder. Each four
// bytes of the input are one line of a script for tests/replay.
#include "tests/replay/replay.h"

#include <fmt/format.h>

#include "base/text.h"
#include "tests/fuzz/target.h"

namespace isoprof::fuzz {
namespace {

struct Happening {
  enum Verb : uint8_t {
    kRound,
    kSample,
    kFork,
    kThread,
    kExec,
    kName,
    kExit,
    kMap,
    kUnmap,
    kWrite,
    kGap,
    kVerbs
  };

  uint8_t verb, thread, object, is_lost;
};

class ScriptWriter {
 public:
  explicit ScriptWriter(Replay& replay) : replay_(replay) {
    replay.Run("run 10 first\nmap 10 1000 /0\nmap 10 2000 /1\nmap 10 3000 /2\nattach 10");
  }

  void Happen(const Happening& what) {
    std::vector<std::pair<uint32_t, uint32_t>> threads;
    const uint32_t unused = 11 + what.object % 6;
    bool is_used = false;
    for (const auto& [pid, process] : replay_.machine().processes) {
      for (const auto& thread : process.threads) {
        threads.emplace_back(pid, thread.first);
        is_used = is_used || unused == pid || unused == thread.first;
      }
    }
    if (threads.empty()) return;
    const auto [pid, tid] = threads[what.thread % threads.size()];
    const int place = 1 + what.object % 4, file = what.object / 4 % 3;
    const auto change = [&](const std::string& line) {
      replay_.Run((is_in_gap_ && what.is_lost % 2 ? "-" : "") + line);
    };
    switch (what.verb % Happening::kVerbs) {
      case Happening::kRound:
        CloseGap();
        replay_.Run("round");
        return;
      case Happening::kSample:
        ++samples_;
        replay_.Run(fmt::format("sample {} {} {}100 {}100", pid, tid, place, 1 + file));
        return;
      case Happening::kFork:
        return is_used ? void() : change(fmt::format("fork {} {} {}", pid, unused, tid));
      case Happening::kThread:
        return is_used ? void() : change(fmt::format("thread {} {} {}", pid, unused, tid));
      case Happening::kExec:
        return change(fmt::format("exec {} program{}", pid, file));
      case Happening::kName:
        return change(fmt::format("name {} {} name{}", pid, tid, file));
      case Happening::kExit:
        return change(fmt::format("exit {} {}", pid, tid));
      case Happening::kMap:
        return change(fmt::format("map {} {}000 \"{}\"", pid, place,
                                  what.object >= 192 ? "" : fmt::format("/{}", file)));
      case Happening::kUnmap:
        return change(fmt::format("unmap {} {}000", pid, place));
      case Happening::kWrite:
        return change(fmt::format("write /{} other", file));
      default:
        replay_.Run(std::exchange(is_in_gap_, !is_in_gap_) ? "found" : "lost");
    }
  }

  void CloseGap() {
    if (std::exchange(is_in_gap_, false)) replay_.Run("found");
  }
  int64_t samples() const { return samples_; }

 private:
  Replay& replay_;
  bool is_in_gap_ = false;
  int64_t samples_ = 0;
};

void RunReplay(std::string_view input) {
  constexpr size_t kMostLines = 64;
  Replay replay(static_cast<Replay::Source>(Take<uint8_t>(input) % 2));
  ScriptWriter script(replay);
  for (size_t line = 0; line < kMostLines && !input.empty(); ++line)
    script.Happen(Take<Happening>(input));
  script.CloseGap();
  const std::string result = replay.Result();
  const auto is_sample = [](std::string_view line) { return std::isdigit(line.front()) != 0; };
  Expect(std::ranges::count_if(Split(result, "\n"), is_sample) == script.samples(),
         "each capture makes one sample");
}

Seeds ReplaySeeds() {
  std::string lines;
  for (uint8_t verb = Happening::kVerbs; verb-- > 0;)
    lines += BytesOf(
        Happening{Happening::kSample},
        Happening{verb == Happening::kExit ? Happening::kFork : Happening::Verb{verb}, 0, verb, 1});
  lines += BytesOf(Happening{Happening::kExit});
  return {'\0' + lines, '\1' + lines};
}

}  // namespace

const Target kReplay{"replay", RunReplay, ReplaySeeds};

}  // namespace isoprof::fuzz
