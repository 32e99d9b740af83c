"""--all and top on a machine of many processes, which is a pid namespace of its own."""

import ctypes
import functools
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import population
from measure import Bench, Command, Figures, Series, output, own_peak_mb, words

MIXED = {"python": 120, "ruby": 50, "lua": 60, "node": 40, "java": 10, "native": 220}
CROWD = {"python": 600, "ruby": 200, "lua": 1000, "node": 40, "java": 10, "native": 3150}
SCRIPTS = {"python": 200, "ruby": 100, "lua": 100, "node": 80, "java": 20}
SETTLING_S = 10


def in_namespace(group: Callable[[Bench], None]) -> Callable[[Bench], None]:
    @functools.wraps(group)
    def run(bench: Bench) -> None:
        sys.stdout.flush()
        if outer := os.fork():
            bench.missed += os.waitstatus_to_exitcode(os.waitpid(outer, 0)[1])
            return
        new_pids_and_mounts = 0x20000000 | 0x20000
        if ctypes.CDLL(None).unshare(new_pids_and_mounts) != 0:
            sys.exit("cannot make a pid namespace")
        if first := os.fork():
            os._exit(os.waitstatus_to_exitcode(os.waitpid(first, 0)[1]))
        subprocess.run("mount --make-rprivate / && mount -t proc proc /proc", shell=True,
                       check=True)
        bench.missed = 0
        group(bench)
        os._exit(bench.missed)
    return run


def isoprof(bench: Bench, *options: str | int) -> Command:
    return [bench.program("isoprof"), "record", "-q", "--all", *options]


def perf(bench: Bench, rate: int) -> Command:
    everyone = ",".join(map(str, population.pids()))
    return bench.perf("-g", "-N", "-B", "-p", everyone, timing=("-F", rate))[:-1]


@contextmanager
def recording(command: Command) -> Iterator[int]:
    with subprocess.Popen(words(command)) as process:
        try:
            time.sleep(SETTLING_S)
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def cost(pid: int, seconds: float) -> Figures:
    # Unlike the threads' own counts, this has those that have ended.
    clock = (~pid << 3) | 2
    before = time.clock_gettime(clock)
    time.sleep(seconds)
    return {"cpu": 100 * (time.clock_gettime(clock) - before) / seconds, "mb": own_peak_mb(pid),
            "fds": descriptors(pid)}


def idle(command: Command) -> Figures:
    with recording(command) as pid:
        return cost(pid, 30)


def busy(bench: Bench, command: Command, inputs: list[int]) -> Figures:
    with recording(command) as pid:
        before = population.cpu_of_all(but=pid)
        with population.build(bench), population.requests(inputs, 20):
            time.sleep(SETTLING_S)
            figures = cost(pid, 30)
            return figures | {"used": population.cpu_of_all(but=pid) - before}


def busy_isoprof(bench: Bench, inputs: list[int]) -> Figures:
    figures = busy(bench, isoprof(bench, "-F", 19), inputs)
    report = json.loads(output([bench.program("isoprof"), "report", "--json", "--from",
                                f"{SETTLING_S - 0.2}s"]))
    stripped = sum(place["frames"] for place in report["unnamed_frames"]
                   if "symbols for" in place["why"])
    return figures | {"sampled": 100 * report["sampled_s"] / figures["used"],
                      "whole": 100 - 100 * report["truncated"] / report["samples"],
                      "named": 100 * report["named_frames"] / report["frames"],
                      "known": 100 * (report["named_frames"] + stripped) / report["frames"]}


def busy_perf(bench: Bench, inputs: list[int]) -> Figures:
    figures = busy(bench, perf(bench, 19), inputs)
    text = output(["perf", "script", "--no-inline", "-i", "perf.data", "-F", "ip,sym"])
    stacks = [stack.splitlines() for stack in text.split("\n\n") if stack.strip()]
    frames = [frame for stack in stacks for frame in stack]
    roots = ("_start", "__libc_start_call_main", "start_thread", "clone3")
    return figures | {
        "sampled": 100 * len(stacks) / 19 / figures["used"],
        "whole": 100 * sum(stack[-1].endswith(roots) for stack in stacks) / len(stacks),
        "named": 100 * sum("[unknown]" not in frame for frame in frames) / len(frames)}


def first_screen(bench: Bench) -> float:
    start = time.monotonic()
    with subprocess.Popen([bench.program("isoprof"), "top", "--all"], text=True,
                          stdout=subprocess.PIPE) as top:
        assert top.stdout
        next(line for line in top.stdout if "function" in line)
        seconds = time.monotonic() - start
        top.terminate()
        top.stdout.read()
    return seconds


@in_namespace
def machine(bench: Bench) -> None:
    with population.residents(bench, MIXED) as inputs:
        calm = bench.in_turns({"isoprof": lambda: idle(isoprof(bench)),
                               "perf": lambda: idle(perf(bench, 99))})
        runs = bench.in_turns({"isoprof": lambda: busy_isoprof(bench, inputs),
                               "perf": lambda: busy_perf(bench, inputs)})
        with population.build(bench), population.requests(inputs, 20):
            screens = Series([first_screen(bench) for _ in range(bench.rounds)])

    def row(what: str, results: dict[str, Series], figure: str, aim: str,
            holds: Callable[[float], bool]) -> None:
        ours, theirs = results[f"isoprof.{figure}"], results.get(f"perf.{figure}")
        print(f"| 500 processes: {what} | {ours} | {f'perf -g: {theirs}' if theirs else ''} | | "
              f"{bench.verdict(holds(ours.median), aim)} |", flush=True)

    row("CPU while they are idle, % of a core", calm, "cpu", "0.2", lambda got: got <= 0.2)
    row("CPU under a build at 19 Hz, % of a core", runs, "cpu", "1", lambda got: got <= 1)
    row("peak memory, MB", runs, "mb", "under 120", lambda got: got < 120)
    row("descriptors", runs, "fds", "under 1,024", lambda got: got < 1024)
    for figure, what in (("sampled", "CPU time that is sampled"), ("whole", "whole stacks"),
                         ("named", "frames with a name"),
                         ("known", "with a name, or in a stripped file")):
        row(what + ", %", runs, figure, "98", lambda got: got >= 98)
    bench.state("500 processes: the first screen of top, s", screens, "1", screens.median <= 1)


def watch(bench: Bench, counts: dict[str, int], minutes: int) -> None:
    command = isoprof(bench, "-F", 19, "--rotate", "10s", "--keep-files", 3)
    with population.residents(bench, counts) as inputs, recording(command) as pid, \
            population.build(bench), population.requests(inputs, 50):
        resident_mb, most = [], 0
        for _ in range(minutes * 60):
            time.sleep(1)
            resident_mb.append(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) / 256)
            most = max(most, descriptors(pid))
        peak = own_peak_mb(pid)
    what = f"{sum(counts.values()):,} processes for {minutes} minutes"
    quarter = len(resident_mb) // 4
    means = [Series(resident_mb[at * quarter:][:quarter]).median for at in range(4)]
    print(f"| {what}: memory by quarter, MB | {', '.join(f'{mb:.0f}' for mb in means)} | | | |")
    bench.state(f"{what}: peak memory, MB", Series([peak]), "under 120", peak < 120)
    bench.state(f"{what}: most descriptors", Series([most]), "under 1,024", most < 1024)


@in_namespace
def crowd(bench: Bench) -> None:
    watch(bench, CROWD, 3)


@in_namespace
def always_on(bench: Bench) -> None:
    watch(bench, MIXED, 20)


def replay(bench: Bench, inputs: list[int]) -> Figures:
    with subprocess.Popen([bench.program("many_cores_benchmark"), "1000"], text=True,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout
        with population.requests(inputs, 150):
            process.stdout.readline()
        cores, processes, scripts = map(float, process.stdout.read().split())
    return {"cores": cores, "processes": processes, "scripts": 100 * scripts}


@in_namespace
def many_cores(bench: Bench) -> None:
    with population.residents(bench, SCRIPTS) as inputs:
        runs = bench.in_turns({"replay": lambda: replay(bench, inputs)})
    cores = runs["replay.cores"]
    bench.state("busy cores at 99 Hz that one core serves", cores, "1,000", cores.median >= 1000)
    bench.state("processes in that replay", runs["replay.processes"])
    bench.state("its samples with script frames, %", runs["replay.scripts"])
