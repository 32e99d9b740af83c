"""What it costs to read a VM that has no flags."""

import time
from functools import partial
from pathlib import Path

from measure import (Bench, Command, Figures, Series, output, own_peak_mb, printed, running,
                     wait_until)


def pauses(bench: Bench, vm: str, start: Command, program: Command, peer: str,
           peer_flags: Command) -> None:
    starts: dict[str, Command] = {
        "alone": start,
        "bpf": [*bench.isoprof("--no-runtime-flags"), *start],
        "fallback": [*bench.isoprof("--no-runtime-flags", backend="fallback"), *start],
        "own": [*start, *peer_flags]}
    for frames in (15, 50):
        got = bench.in_turns({name: partial(printed, [*command, *program, frames, 2])
                              for name, command in starts.items()})
        bpf, fallback, own = (
            Series([a - b for a, b in zip(got[name].values, got["alone"].values)])
            for name in ("bpf", "fallback", "own"))
        what = f"{vm}'s slowdown at {frames} script frames, %"
        bench.compare(what, bpf, peer, own, 1 if frames == 15 else None)
        if frames == 15:
            bench.state("the same", bpf, "under 3", bpf.median < 3)
        bench.compare("the same by the fallback", fallback, peer, own, None)


def node_pauses(bench: Bench) -> None:
    pauses(bench, "Node", ["node"], [bench.root / "tests/benchmarks/node_pauses.js"],
           "`node --cpu-prof`", ["--cpu-prof", "--cpu-prof-interval=1000"])


def java_class(bench: Bench, source: str) -> Command:
    output(["javac", "-Xlint:all", "-Werror", "-d", ".", bench.root / source])
    return ["-cp", ".", Path(source).stem]


def java_pauses(bench: Bench) -> None:
    pauses(bench, "Java", ["java"], java_class(bench, "tests/benchmarks/Pauses.java"), "JFR",
           ["-Xlog:jfr+startup=off",
            "-XX:StartFlightRecording:settings=none,+jdk.ExecutionSample#enabled=true,"
            "+jdk.ExecutionSample#period=1ms,filename=profile.jfr"])


def dart_kernel(bench: Bench, source: str) -> Command:
    output(["dart", "compile", "kernel", bench.root / source, "-o", "program.dill"])
    return ["program.dill"]


def dart_pauses(bench: Bench) -> None:
    pauses(bench, "Dart", ["dart"], dart_kernel(bench, "tests/benchmarks/dart_pauses.dart"),
           "`dart --profiler`", ["--profiler", "--profile_period=1000"])


def attaching(bench: Bench, vm: str, command: Command) -> None:
    """The command runs a function whose name has `both` in it."""
    def attach() -> Figures:
        with running(command) as target:
            time.sleep(0.5)
            start_s = time.monotonic()
            with running(bench.isoprof("-p", target.pid, "-d", "3s")) as recorder:
                partial_file = Path("profile.isoprof.partial")
                # What follows the 16 bytes of the header is written once sampling has begun.
                wait_until(lambda: partial_file.exists() and partial_file.stat().st_size > 16,
                           "the recorder")
                sampling_s = time.monotonic() - start_s
                peak = 0.0
                while recorder.poll() is None:
                    peak = max(peak, own_peak_mb(recorder.pid))
                    time.sleep(0.005)
        named_ms = next(ms for ms in range(5, 3000, 5) if "both" in output(
            [bench.program("isoprof"), "report", "-n0", "--to", f"{ms}ms"]))
        return {"ms": 1000 * sampling_s + named_ms, "peak": peak}
    got = bench.in_turns({"": attach})
    bench.state(f"from the start of `record -p` to {vm}'s first named sample, ms", got[".ms"],
                "under 300", got[".ms"].median < 300)
    bench.state("the recorder's peak memory, MB", got[".peak"], "under 150",
                got[".peak"].median < 150)


def node_attach(bench: Bench) -> None:
    attaching(bench, "Node", ["node", bench.root / "tests/workloads/node_inlined.js", 100])


def java_attach(bench: Bench) -> None:
    attaching(bench, "Java",
              ["java", *java_class(bench, "tests/workloads/Work.java"), "inlined", 100])


def dart_attach(bench: Bench) -> None:
    attaching(bench, "Dart",
              ["dart", *dart_kernel(bench, "tests/workloads/dart_work.dart"), "inlined", 100])
