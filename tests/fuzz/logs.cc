// The files in which runtimes describe themselves: jitdumps, perf maps and Chrome traces.
#include <tuple>

#include "runtimes/code_logs/code_log.h"
#include "runtimes/code_logs/python_trampolines.h"
#include "runtimes/jit_code.h"
#include "runtimes/runtime.h"
#include "runtimes/traces/trace_reader.h"
#include "tests/fuzz/made_up_process.h"

namespace isoprof::fuzz {
namespace {

template <typename Reader>
auto ReadInPieces(std::string_view input, size_t piece) {
  std::vector<std::tuple<int64_t, uint64_t, uint64_t, std::string, size_t>> entries;
  JitCode live;
  Reader reader;
  for (size_t at = 0; at < input.size(); at += piece) {
    reader.Feed(input.substr(at, piece), [&](const LoggedCode& code) {
      Expect(code.size != 0 && code.name.size() <= kMaxCodeNameBytes, "code within the limits");
      entries.emplace_back(code.time_ns, code.start, code.size, code.name, code.lines.size());
      live.Change(code.time_ns, {code.start, code.size, code.name, {}, 0, code.moved_from});
    });
  }
  live.AdvanceTo(INT64_MAX);
  return std::pair(entries, reader.bad_entries());
}

void NameAsEachRuntime(std::string_view logged) {
  static const std::vector<std::unique_ptr<Runtime>> runtimes = AllRuntimes();
  static MadeUpProcess process("");
  for (const std::unique_ptr<Runtime>& runtime : runtimes)
    runtime->MakeReader(process.host())->NameLoggedCode(logged);
}

template <typename Reader>
void RunCodeLog(std::string_view input) {
  PythonTrampolines trampolines;
  std::string last_name;
  Reader().Feed(input, [&](LoggedCode code) {
    trampolines.Complete(code);
    trampolines.RuleOfUnlogged(code.start + 2 * code.size);
    last_name = code.name;
  });
  NameAsEachRuntime(last_name);
  Expect(ReadInPieces<Reader>(input, input.size()) == ReadInPieces<Reader>(input, 7),
         "a file that grows reads as a whole one does");
}

Seeds JitdumpSeeds() {
  using U64 = uint64_t;
  const U64 from = 0x1000, to = 0x2000, size = 4;
  return {JitdumpHeader() +
          JitdumpRecord(2, 3, BytesOf(from, U64{2}, from + 2, 12, 0, "a.js", from, 11, 0, "b.js")) +
          JitdumpUnwindRecord() +
          JitdumpRecord(0, 1, BytesOf(7, 7, from, from, size, U64{1}, "name") + "code") +
          JitdumpRecord(1, 2, BytesOf(7, 7, to, from, to, size, U64{1}))};
}

Seeds PerfMapSeeds() {
  return {
      "\xef\xbb\xbf"
      "0x1000 1A a.B.c(int)\r\n1010\t20 JS:*f a.js:1\n30 4",
      "10 b py::f:/a.py\n20 b py::g:/a.py\n", "10 8 *dart.async_::__run@5048458\n",
      "10 8 int a.B.method(int, long)\n"};
}

void RunChromeTrace(std::string_view input) {
  (void)ReadChromeTrace(MemoryBytes(std::string(input)), [](const TraceEvent& event) {
    int64_t end_ns = 0;
    Expect(event.duration_ns >= 0 &&
               !__builtin_add_overflow(event.time_ns, event.duration_ns, &end_ns),
           "an event ends, and not before it begins");
  });
}

Seeds ChromeTraceSeeds() {
  const std::string events = R"({"ph":"B","name":"open","pid":1,"tid":2,"ts":-1e15},
{"ph":"B","cat":"a,b","tid":"2","ts":2.5,"args":{"x":1,"data":{"y":["z",true,null]}}},
{"ph":"E","tid":2,"ts":4,"args":{"x":2}},{"ph":"C","ts":5,"args":{"used":1,"free":"2.5"}},
{"ph":"X","ts":1e15,"dur":1e15},{"ph":"b","id2":{"local":"0x10"},"ts":6},
{"ph":"M","name":"thread_name","args":{"name":"\u00e9"}})";
  return {R"({"traceEvents":[)" + events + "]}", "[" + events + ",]"};
}

}  // namespace

const Target kJitdump{"jitdump", RunCodeLog<JitdumpReader>, JitdumpSeeds};
const Target kPerfMap{"perf_map", RunCodeLog<PerfMapReader>, PerfMapSeeds};
const Target kChromeTrace{"chrome_trace", RunChromeTrace, ChromeTraceSeeds};

}  // namespace isoprof::fuzz
