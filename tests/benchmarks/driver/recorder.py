"""What the recorder itself takes: time, memory, descriptors and disk."""

import os
import time
from functools import partial
from pathlib import Path

from measure import (Bench, Command, Figures, Series, nanoseconds, output, printed, running, spent,
                     spent_by_recorder, wait_until)


def sqlite(bench: Bench, times: int = 1) -> Command:
    work = [f".read {bench.root}/tests/workloads/heavy.sql", "DROP TABLE t"]
    return ["sqlite3", ":memory:", *work * times]


def beside_perf(bench: Bench, target: Command, rounds: int | None = None,
                inline: bool = True) -> dict[str, Series]:
    def isoprof(program: Path) -> Figures:
        figures = spent_by_recorder(
            bench.isoprof("-o", "profile.isoprof", "-o", "out.folded", program=program), target)
        return figures | {"size": Path("profile.isoprof").stat().st_size / 1024}

    def perf() -> Figures:
        figures = spent_by_recorder(bench.perf("--call-graph", "dwarf,16384"), target)
        naming = spent(["perf", "--buildid-dir", bench.scratch / "ids", "script",
                        "--inline" if inline else "--no-inline"])
        figures["cpu"] += naming["cpu"]
        figures["peak"] = max(figures["peak"], naming["family_peak"])
        return figures | {"size": Path("perf.data").stat().st_size / 1024}

    return bench.in_turns(bench.versions(isoprof) | {"perf": perf}, rounds)


def compare(bench: Bench, what: str, got: dict[str, Series], figure: str, most: float) -> None:
    bench.compare(what, got[f"isoprof.{figure}"], "perf", got[f"perf.{figure}"], most)


def compare_memory(bench: Bench, name: str, got: dict[str, Series]) -> None:
    compare(bench, f"recorder's peak memory on {name}, MB", got, "peak", 1)
    bench.state("the same", got["isoprof.peak"], "under 150", got["isoprof.peak"].median < 150)


def compare_without_inlining(bench: Bench, name: str, target: Command) -> None:
    got = beside_perf(bench, target, inline=False)
    bench.compare(f"recorder's CPU on {name}, s", got["isoprof.cpu"], "perf with `--no-inline`",
                  got["perf.cpu"], 0.25)
    bench.compare_other(got, "cpu")


def sqlite3(bench: Bench) -> None:
    got = beside_perf(bench, sqlite(bench))
    compare(bench, "recorder's CPU on sqlite3, s", got, "cpu", 0.33)
    compare(bench, "file size on sqlite3, KB", got, "size", 1 / 300)
    compare_without_inlining(bench, "sqlite3", sqlite(bench))


def compiler(bench: Bench) -> None:
    target: Command = ["g++", "-O2", "-c", bench.root / "tests/workloads/compile_me.cc"]
    compare_without_inlining(bench, "`g++`", target)
    # Here and below one round, since `perf script` takes minutes.
    compare(bench, "recorder's CPU on `g++`, s", beside_perf(bench, target, 1), "cpu", 0.33)


def node(bench: Bench) -> None:
    got = beside_perf(bench, ["node", bench.root / "tests/workloads/node_workers.js"], 1)
    compare(bench, "recorder's CPU on Node, with inlined frames, s", got, "cpu", 0.02)
    compare_memory(bench, "Node", got)


def chromium(bench: Bench) -> None:
    page = "<script>for (let i = 0; i < 3e4; ++i) document.write(`<p>${i}`)</script>"
    browser: Command = ["unshare", "-n", "chromium", "--headless", "--no-sandbox", "--disable-gpu",
                        f"--user-data-dir={bench.scratch}/browser", "--dump-dom",
                        f"data:text/html,{page}"]
    compare_memory(bench, "Chromium", beside_perf(bench, browser, 1))


def start_up(bench: Bench) -> None:
    def wall(recorder: Command) -> Figures:
        start = time.monotonic()
        output([*recorder, "true"])
        return {"": 1000 * (time.monotonic() - start)}
    got = bench.in_turns(bench.versions(lambda path: wall(bench.isoprof(program=path))) | {
        "perf": partial(wall, bench.perf()), "prompt": partial(wall, bench.perf("--no-bpf-event"))},
        5 * bench.rounds)
    bench.compare("`record -- true`, ms", got["isoprof"], "`perf record`", got["perf"], 0.15)
    bench.compare("the same", got["isoprof"], "with `--no-bpf-event`", got["prompt"], None)
    bench.compare_other(got, most=0.5)


def attach(bench: Bench) -> None:
    def attach_to(threads: int) -> Figures:
        with running([bench.program("crowd_benchmark"), 1, threads - 2, 10**9]) as target:
            wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) == threads, "threads")
            partial_file = Path("profile.isoprof.partial")
            start = time.monotonic()
            with running(bench.isoprof("-p", target.pid)) as recorder:
                # What follows the 16 bytes of the header is written once sampling has begun.
                wait_until(lambda: partial_file.exists() and partial_file.stat().st_size > 16,
                           "the recorder")
                return {"ms": 1000 * (time.monotonic() - start),
                        "descriptors": len(os.listdir(f"/proc/{recorder.pid}/fd"))}
    got = bench.in_turns({"many": partial(attach_to, 1000), "few": partial(attach_to, 2)})
    bench.state("from the start of `record -p` to sampling 1,000 threads, ms", got["many.ms"],
                "under 100", got["many.ms"].median < 100)
    bench.compare("its descriptors", got["many.descriptors"], "with 2 threads",
                  got["few.descriptors"], 1.1)


def unwinding(bench: Bench) -> None:
    got = bench.in_turns({"": partial(nanoseconds, [bench.program("unwind_benchmark")])})
    ours = got[".Frames/isoprof"]
    bench.compare("unwinding, warm, ns a frame", ours, "`unw_step`", got[".Frames/unw_step"],
                  1 / 25)
    bench.compare("the same", ours, "`unw_backtrace`", got[".Frames/unw_backtrace"], 2)


def replay(bench: Bench) -> None:
    with running(sqlite(bench, 1000)) as target:
        replayer: Command = [bench.program("replay_benchmark"), target.pid]
        got = bench.in_turns({"": partial(printed, replayer)})
    bench.state("ring to recording, sqlite3's captures, samples a second", got[""],
                "400,000 or more", got[""].median >= 400_000)
