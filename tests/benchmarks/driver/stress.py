"""The recorder under stress: ten times the job, endless stacks, and crowds. It needs no peer."""

import json
import math
import os
import re
import shutil
import signal
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from measure import Bench, Command, Figures, Series, output, own_peak_mb, words

# A recorder that passes one of these is stopped, and has no figures for that job.
MOST_SECONDS = 40
MOST_MB = 4096

LIBRARIES = 5000
FUNCTIONS = 10_000


class Stopped(Exception):
    pass


@dataclass
class Run:
    cpu: float  # the recorder's own, less its start-up
    peak_mb: float
    descriptors: int
    printed: list[float]


def library_source(functions: int, steps: int) -> str:
    """Enter() calls Work00000() and the others, which each inline a loop."""
    names = [f"Work{number:05}" for number in range(functions)]
    return "\n".join([
        "__attribute__((always_inline)) static inline void Loop() {",
        f"  for (volatile int i = 0; i < {steps};) i = i + 1;", "}",
        *(f"static void {name}() {{ Loop(); }}" for name in names),
        'extern "C" void Enter() {', *(f"  {name}();" for name in names), "}"])


def make_libraries() -> None:
    """Small libraries, each with a name and a build id of its own, and then three large ones."""
    def build(number: int, source: str, *options: str) -> Path:
        path = Path(f"libraries/{number}.so")
        Path("unit.cc").write_text(source)
        output(["g++", "-g", "-shared", "-fPIC", *options, "unit.cc", "-o", path])
        return path

    Path("libraries").mkdir()
    build_id = b"the build id, 00000."
    first = build(0, library_source(1, 500_000), f"-Wl,--build-id=0x{build_id.hex()}").read_bytes()
    for number in range(1, LIBRARIES):
        Path(f"libraries/{number}.so").write_bytes(
            first.replace(b"Work00000", b"Work%05d" % number)
            .replace(build_id, build_id.replace(b"00000", b"%05d" % number)))
    for functions in 1, FUNCTIONS // 10, FUNCTIONS:
        build(LIBRARIES + functions, library_source(functions, 250_000))


def cpu_seconds(pid: int) -> float:
    process_clock = ~pid << 3 | 2  # as clock_getcpuclockid gives it, which Python lacks
    return time.clock_gettime(process_clock)


@dataclass
class Recorder:
    bench: Bench
    program: Path

    def record(self, job: str, number: int, options: Command = ("-o", "stress.isoprof"),
               backend: str = "bpf", launcher: Command = ()) -> Run:
        command = words([*launcher, self.program, "record", "--backend", backend, *options, "--",
                         self.bench.program("stress_target"), job, number])
        with open("output", "wb") as out, open("errors", "wb") as errors:
            process = subprocess.Popen(command, stdout=out, stderr=errors, start_new_session=True)
        end, descriptors = time.monotonic() + MOST_SECONDS, 0
        try:
            while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                descriptors = max(descriptors, len(os.listdir(f"/proc/{process.pid}/fd")))
                if time.monotonic() > end or own_peak_mb(process.pid) > MOST_MB:
                    raise Stopped
                time.sleep(0.01)
            cpu = cpu_seconds(process.pid)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise RuntimeError(f"{command} failed: {Path('errors').read_text()}")
        start_up, *printed = map(float, Path("output").read_text().split())
        return Run(cpu - start_up, usage.ru_maxrss / 1024, descriptors, printed)

    def report(self) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(
            output([self.program, "report", "stress.isoprof", "--json", "-n", 0]))
        return report


def percent_named(report: dict[str, Any]) -> float:
    """Of the time in the libraries, or in code that the recorder could not place."""
    def seconds(pattern: str) -> float:
        return sum(float(row["self_s"]) for row in report["rows"]
                   if re.fullmatch(pattern, row["name"]))
    named = seconds(r"Loop.*|Work\d+.*")
    return named and 100 * (named / (named + seconds(r"\[unknown\]|\d+\.so\+0x.*")))


def plain(job: str) -> Callable[[Recorder, int], Run]:
    return lambda recorder, number: recorder.record(job, number)


def functions(recorder: Recorder, number: int) -> Run:
    return recorder.record("library", LIBRARIES + number, ("-F", 4000, "-o", "stress.isoprof"))


def rotation(recorder: Recorder, files: int) -> Run:
    """The folder has so many pieces of earlier runs, and this run adds one for each hundred."""
    shutil.rmtree("pieces", ignore_errors=True)
    Path("pieces").mkdir()
    for number in range(1, files + 1):
        Path(f"pieces/run.{number:04}.isoprof").touch()
    return recorder.record("milliseconds", files, ("--rotate", "100ms", "-o", "pieces/run.isoprof"))


def tenfold(run: Callable[[Recorder, int], Run], most: int, recorder: Recorder) -> Figures:
    # The smaller jobs may cost only milliseconds, so each runs three times.
    fixed, small, large = (statistics.median(run(recorder, number).cpu for _ in range(times))
                           for number, times in ((1, 3), (most // 10, 3), (most, 1)))
    # Where noise hides the cost of the smaller job, the round counts against the recorder.
    return {"ratio": (large - fixed) / (small - fixed) if small > fixed else math.inf,
            "cpu": large - fixed}


def deep_stacks(recorder: Recorder) -> Figures:
    return {"peak": recorder.record("deep", 9).peak_mb}


def crowd(recorder: Recorder) -> Figures:
    run = recorder.record("crowd", LIBRARIES // 10, launcher=("prlimit", "--nofile=1024:1024"))
    report = recorder.report()
    return {"descriptors": run.descriptors, "named": percent_named(report), "lost": report["lost"],
            "changes": sum(count for name, count in report["tallies"].items()
                           if "lost" in name and not name.startswith(("samples.", "timeline.")))}


def sleepers(recorder: Recorder) -> Figures:
    none, many = (recorder.record("sleepers", count, backend="fallback") for count in (0, 2000))
    return {"added": 100 * (many.printed[0] - none.printed[0])}


@dataclass
class Row:
    figure: str
    what: str
    aim: str = ""
    holds: Callable[[Series], bool] = lambda _: True


def show(bench: Bench, measure: Callable[[Recorder], Figures], *rows: Row) -> None:
    def series(program: Path, rounds: int) -> dict[str, Series]:
        try:
            results = [measure(Recorder(bench, program)) for _ in range(rounds)]
        except Stopped:
            return {}
        return {row.figure: Series([result[row.figure] for result in results]) for row in rows}

    ours = series(bench.program("isoprof"), min(bench.rounds, 3))
    theirs = series(bench.beside, 1) if bench.beside else None
    stopped = f"stopped at {MOST_SECONDS} s or {MOST_MB:,} MB"
    for row in rows:
        holds = bool(ours) and row.holds(ours[row.figure])
        beside = "" if theirs is None else theirs.get(row.figure, stopped)
        print(f"| {row.what} | {ours.get(row.figure, stopped)} | {beside} | | "
              f"{row.aim and bench.verdict(holds, row.aim)} |", flush=True)


def stress(bench: Bench) -> None:
    make_libraries()
    for what, run, most in (
            ("libraries", plain("libraries"), LIBRARIES),
            ("anonymous mappings", plain("anonymous"), 20_000),
            ("memfd mappings", plain("memfd"), 20_000),
            ("mappings of deleted files", plain("deleted"), 20_000),
            ("processes", plain("processes"), 2000),
            ("functions in one DWARF unit", functions, FUNCTIONS),
            ("files in the output folder", rotation, 10_000)):
        show(bench, partial(tenfold, run, most),
             Row("ratio", f"CPU at {most:,} {what}, over that at {most // 10:,}", "at most 12",
                 lambda ratio: ratio.median <= 12),
             Row("cpu", f"CPU at {most:,} {what}, s"))
    show(bench, deep_stacks,
         Row("peak", "peak memory on 9 s of deep, distinct stacks, MB", "under 150",
             lambda peak: max(peak.values) < 150))
    show(bench, crowd,
         Row("descriptors", "500 processes with ten libraries each: peak descriptors",
             "under 1,024", lambda count: max(count.values) < 1024),
         Row("named", "their time in libraries that is named, %", "all",
             lambda percent: min(percent.values) == 100),
         Row("lost", "their lost samples", "none", lambda lost: max(lost.values) == 0),
         Row("changes", "their lost changes", "none", lambda lost: max(lost.values) == 0))
    show(bench, sleepers,
         Row("added", "what 2,000 sleeping threads add under the fallback, % of a core", "under 10",
             lambda added: added.median < 10))
