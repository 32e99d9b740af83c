// An unmodified CPython gives its known answers.
#include "tests/runtimes/interpreters.h"

namespace isoprof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Debian's has no symbols, and has the packages.
constexpr char kSystemPython[] = "/usr/bin/python3";

class Python : public Interpreter {
 protected:
  Python() : Interpreter("ISOPROF_PYTHONS", "py_work.py") {}

  bool HasGil() const {
    return MustRun({program, "-c", "import sys; print(sys.abiflags)"}).out.find('t') ==
           std::string::npos;
  }
};

TEST_F(Python, HasItsSplitAndItsLines) {
  ForEach([&] {
    EXPECT_GT(Shown("share of the hot line", ExpectSplitWithBothBackends()), 0.7) << kStatistical;
  });
}

TEST_F(Python, UnderItsJitHasWholeStacksAndNoStaleLine) {
  for (const std::string& each : Listed("ISOPROF_PYTHONS") + Words{"python3.13"}) {
    program = each;
    SCOPED_TRACE(program);
    const std::string options =
        MustRun({program, "-c", "import sysconfig; print(sysconfig.get_config_var('CONFIG_ARGS'))"})
            .out;
    if (options.find("jit=yes") == std::string::npos) continue;
    const Recorded run = Record(Command({"split", "1.5"}), {kFast}, {{"PYTHON_JIT", "1"}});
    ExpectSplit(run.folded, run.outcome.out);
    const Report lines = ReadReport(run.recording, {"--by", "line", "-n0"});
    EXPECT_LT(lines.Sum(LineOf("py_work.py", " hot\n")).total_s,
              0.1 * run.folded.With("spin").Seconds())
        << kStatistical;
    EXPECT_THAT(run.outcome.err, HasSubstr("under its JIT"));
  }
}

TEST_F(Python, ThatAlreadyRunsHasDeepStacks) {
  ForEach([&] { ExpectDeepStacksOfOneThatRuns(); });
}

TEST_F(Python, NamesCodeThatDiesYoung) {
  ForEach([&] { ExpectJobsThatDieToKeepTheirNames(); });
}

TEST_F(Python, HasTheInterpretersOwnViewOfPip) {
  ForEach([&] {
    // A build without the GIL comes without pip.
    if (!HasGil()) return;
    ExpectItsOwnViews([](const InterpretedFrame& frame) {
      return frame.name + ":" + std::to_string(frame.line);
    });
  });
}

TEST_F(Python, HasGeneratorsAndCoroutinesAmongItsNativeFrames) {
  ForEach([&] {
    const Folded folded = Record(Command({"kinds", "0.5"})).folded.With("spin");
    constexpr char kLoop[] = "_PyEval_EvalFrameDefault";
    ExpectOf(folded, "*grains", Through({"kinds", "*main*", kLoop, "*sacks", "*grains", "spin"}));
    ExpectOf(folded, "*grind",
             Through({"kinds", "*_run_once", kLoop, "*main*", "*order", "*grind"}));
    ExpectOf(folded, "*__init__*",
             [](const FoldedStack& stack) { return stack.Count("*__init__*") == 1; });
    ExpectOf(folded, "gr\u00f6\u00dfe_\u8a08\u7b97", Through({"*main*", kLoop, "gr*", "spin"}));
  });
}

TEST_F(Python, ThreadsHaveTheirNamesTheirCallersAndTheirTags) {
  ForEach([&] {
    const Recorded run = Record(Command({"threads", "0.8"}), {"--mode", "wall"});
    const Timeline timeline = ReadTimeline(run.recording);
    for (const std::string job : {"squeeze", "compute", "collect"})
      EXPECT_THAT(Distinct(timeline.SamplesIn(job), &Placed::thread),
                  ElementsAre(job + ", a long name \u03b1"));
    EXPECT_THAT(Distinct(timeline.SamplesIn("threads"), &Placed::thread),
                ElementsAre("MainThread"));
    // Without the GIL, each thread runs its own copy of the code.
    const Report lines = ReadReport(run.recording, {"--by", "line", "-n0"});
    EXPECT_GT(lines.Sum(LineOf("py_work.py", " hot\n")).total_s,
              0.3 * run.folded.With("spin").Seconds() * !HasGil())
        << kStatistical;
    ExpectOf(run.folded, "deflate", Through({"*_bootstrap", "squeeze", "deflate"}));
    const auto share = [&](const std::string& job, ThreadState state, const std::string& tag) {
      double all = 0, tagged = 0;
      for (const NamedSample& sample : timeline.SamplesIn(job)) {
        all += sample.state == state ? sample.stack.seconds : 0;
        tagged += sample.state == state && sample.vm_tag == tag ? sample.stack.seconds : 0;
      }
      return Shown(job + "'s share of " + tag, tagged / all);
    };
    EXPECT_GT(share("collect", ThreadState::kRunning, "GC"), 0.7) << kStatistical;
    // Any thread may come to run a small collection.
    EXPECT_LT(share("squeeze", ThreadState::kRunning, "GC"), 0.05) << kStatistical;
    if (!HasGil()) return;
    EXPECT_GT(share("compute", ThreadState::kBlocked, "Waiting for the GIL"), 0.95) << kStatistical;
    // It waits for the others to end.
    EXPECT_LT(share("*join", ThreadState::kBlocked, "Waiting for the GIL"), 0.3) << kStatistical;
  });
}

TEST_F(Python, SubinterpretersAreIsolatesUnderTheirCallers) {
  ForEach([&] {
    const Recorded run = Record(Command({"interpreters", "0.6"}));
    const Timeline timeline = ReadTimeline(run.recording);
    EXPECT_THAT(Distinct(timeline.SamplesIn("spin"), &Placed::isolate), ElementsAre("main"));
    EXPECT_THAT(Distinct(timeline.SamplesIn("inside"), &Placed::isolate),
                ElementsAre("interpreter 1"));
    EXPECT_EQ(Distinct(timeline.SamplesIn("inside"), &Placed::tid).size(), 2);
    ExpectOf(run.folded, "inside",
             Through({"visit", "_PyEval_EvalFrameDefault", "<module>*", "inside"}));
  });
}

TEST_F(Python, BriefForkedWorkersAreNamedFromTheirFirstSample) {
  program = kSystemPython;
  for (const char* backend : {"bpf", "fallback"}) {
    const Recorded run = Record(Command({"forks", "1"}), {"--backend", backend});
    EXPECT_GT(Distinct(ReadTimeline(run.recording).SamplesIn("worker"), &Placed::pid).size(), 5)
        << kStatistical;
    EXPECT_THAT(MustRun({Isoprof(), "report", run.recording, "--by", "thread"}).out,
                testing::Not(HasSubstr("MainThread\n")));
    ExpectOf(run.folded, "spin", Through({"forks", "worker", "spin"}));
    EXPECT_LT(Shown("share with an unknown frame", run.folded.Share(IsUnnamed)),
              backend[0] == 'b' ? 0.02 : 0.1)
        << kStatistical;
  }
}

// The body of a module dies as soon as it has run.
TEST_F(Python, BriefCommandIsNamed) {
  WriteFile(work / "a.py", R"(import os, sys, time
before = dict(sys.modules)
while time.process_time() < 0.2:
    import email.mime.text, http.server, pydoc, unittest
    for name in set(sys.modules) - set(before): del sys.modules[name]
os._exit(0))");
  const Folded folded = Record({kSystemPython, "a.py"}).folded.With("_PyEval_EvalFrameDefault");
  EXPECT_LT(Shown("share with an unknown frame", folded.Share(IsUnnamed)), 0.05) << kStatistical;
  EXPECT_GT(folded.Share("_find_and_load"), 0.8) << kStatistical;
}

TEST_F(Python, EmbeddedInGdbIsRead) {
  WriteFile(work / "a.py", "def inner(): return sum(i * i for i in range(5_000_000))\ninner()\n");
  const Folded folded = Record({"gdb", "-batch", "-nx", "-x", "a.py"}).folded;
  ExpectOf(folded, "inner.<locals>.<genexpr>",
           Through({"__libc_start_main*", "<module>*", "inner"}));
}

TEST_F(Python, NumpyHasItsCallers) {
  WriteFile(work / "a.py", R"(import numpy
def order(values): return numpy.sort(values)
for _ in range(5): order(numpy.random.rand(1_000_000)))");
  const Folded folded = Record({kSystemPython, "a.py"}).folded;
  EXPECT_GT(folded.With("order").Seconds(), 0.1) << kStatistical;
  ExpectOf(folded, "order", Through({"<module>*", "order", "sort*", "_multiarray_umath*"}));
  ExpectFewFlaws(folded.With("order"));
}

TEST_F(Python, FlaskServiceThatAlreadyRunsHasItsWorkers) {
  WriteFile(work / "shop.py", R"(import flask
app = flask.Flask(__name__)
@app.route("/")
def cart(): return {"sum": sum(i * i for i in range(100_000))})");
  WriteFile(work / "load.py", R"(import socket, sys
for _ in range(int(sys.argv[1])):
    both = [socket.socket(socket.AF_UNIX) for _ in range(2)]
    for each in both: each.connect("shop.sock"); each.send(b"GET / HTTP/1.0\r\n\r\n")
    for each in both: assert b"sum" in each.makefile("rb").read(); each.close())");
  const RunOptions here{.folder = work.path()};
  const Process server({kSystemPython, "-m", "gunicorn", "-w2", "-b", "unix:shop.sock", "shop:app"},
                       here);
  ASSERT_TRUE(WaitUntil([&] { return std::ranges::count(server.err(), '\n') >= 5; }));
  MustRun({kSystemPython, "load.py", "10"}, here);
  const Process load({kSystemPython, "load.py", "2000"}, here);
  Attached attached(server, {"--children"});
  ASSERT_TRUE(WaitUntil([&] { return attached.SamplesOnDisk() > 1000; }));
  attached.Stop();
  EXPECT_EQ(Distinct(ReadTimeline(attached.recording).SamplesIn("cart"), &Placed::pid).size(), 2)
      << kStatistical;
  const Folded folded = FoldedOf(attached.recording);
  ExpectOf(folded, "cart", Through({"Arbiter.spawn_worker", "Flask.wsgi_app", "cart"}));
  ExpectFewFlaws(folded);
}

// Its trampolines keep no frame pointer, and it writes the end of its jitdump when it exits.
TEST_F(Python, WithItsOwnLogsHasEachFrameOnce) {
  WriteFile(work / "a.py", R"(import os
def inner(): return sum(i * i for i in range(10_000_000))
def outer(): return inner()
print("pid", os.getpid(), outer()))");
  for (const char* log : {"perf", "perf_jit"}) {
    const Recorded run = Record({"python3.13", "-X", log, "a.py"});
    const std::string pid = Match(run.outcome.out, "pid ([0-9]+)");
    for (const std::string& path : {"/tmp/perf-" + pid + ".map", "/tmp/jit-" + pid + ".dump"})
      std::remove(path.c_str());
    const auto has_it_once = [](const FoldedStack& stack) { return stack.Count("*outer*") == 1; };
    EXPECT_GT(run.folded.With("_start").Where(has_it_once).With("*inner*").Seconds(),
              0.85 * run.folded.Seconds())
        << kStatistical << log << run.folded.Heaviest();
  }
}

TEST_F(Python, OfAnUnknownVersionOrLayoutSaysSo) {
  const std::string original = ReadFile(kSystemPython);
  const std::string script = "import sys; print(sys.hexversion)";
  const auto version =
      static_cast<uint64_t>(std::stoul(MustRun({kSystemPython, "-c", script}).out));
  const auto bytes_of = [](uint64_t word) {
    return std::string(reinterpret_cast<const char*>(&word), sizeof word);
  };
  // The third byte of the number is the minor version, and the first the kind of release.
  for (const auto& [byte, value, said] : {std::tuple{2, 99, "Python 3.99 cannot be read"},
                                          {2, 12, "not laid out as in"},
                                          {0, 0xb1, "no alpha or beta"}}) {
    std::string changed = original;
    const size_t at = changed.rfind(bytes_of(version));
    ASSERT_NE(at, std::string::npos);
    changed[at + byte] = static_cast<char>(value);
    WriteFile(work / "python3", changed);
    MustRun({"chmod", "+x", work / "python3"});
    const Recorded run =
        Record({"./python3", "-c", "sum(range(10**7))"}, {}, {{"PYTHONHOME", "/usr"}});
    EXPECT_THAT(run.outcome.err, HasSubstr(said));
    EXPECT_EQ(run.folded.Share("<module>*"), 0);
  }
}

}  // namespace
}  // namespace isoprof::test
