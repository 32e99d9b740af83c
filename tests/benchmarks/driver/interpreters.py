"""What it costs to read Python, Ruby, Lua and Go, beside the profilers that are made for them."""

import os
import re
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import Bench, Command, Figures, Series, printed, spent, wait_until, words

FRAMES, SECONDS = 50, 3
# It gets the pid of its target, and ends with it.
Profiler = Callable[[int], Command]


def beside(profiler: Profiler | None, target: Command) -> Figures:
    """The target's figure if it prints one, and the profiler's CPU time and failed samples."""
    with subprocess.Popen(words(target), stdout=subprocess.PIPE, text=True) as process:
        # A peer gives up on an interpreter that has not started yet.
        wait_until(lambda: int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) > 2e8,
                   "the target")
        figures = spent(profiler(process.pid)) if profiler else {}
        figures["paused"] = float((process.communicate()[0] or "0").split()[-1])
    return figures


def failed_of_isoprof(bench: Bench) -> float:
    spent([bench.program("isoprof"), "export", "profile.isoprof", "-o", "profile.folded"])
    stacks = [line.rsplit(" ", 1) for line in Path("profile.folded").read_text().splitlines()]
    flawed = sum(int(weight) for stack, weight in stacks
                 if re.search(r"\[(unknown|truncated|lost)\]", stack))
    return 100 * flawed / sum(int(weight) for _, weight in stacks)


def failed_of_peer() -> float:
    said = Path("output").read_text() + Path("errors").read_text()
    if found := re.search(r"Samples: (\d+) Errors: (\d+)", said):
        return 100 * int(found[2]) / (int(found[1]) + int(found[2]))
    found = re.search(r"Dropped (\d+)/(\d+) stack traces", said)
    return 100 * int(found[1]) / int(found[2]) if found else 0


def contest(bench: Bench, vm: str, steady: Command, busy: Command,
            peers: dict[str, Profiler]) -> None:
    """`steady` prints how long it was paused, and `busy` makes calls and code all the time."""
    def run(name: str, target: Command) -> Figures:
        if name == "alone":
            return beside(None, target)
        if name != "isoprof":
            return {**beside(peers[name], target), "failed": failed_of_peer()}
        figures = beside(lambda pid: bench.isoprof("-p", pid)[:-1], target)
        return {**figures, "failed": failed_of_isoprof(bench)}

    names = ["alone", "isoprof", *peers]
    got = bench.in_turns({name: partial(run, name, steady) for name in names})
    slowdown = {name: less(got[f"{name}.paused"], got["alone.paused"]) for name in names[1:]}
    bench.state(f"{vm}'s slowdown at {FRAMES} script frames, %", slowdown["isoprof"], "under 3",
                slowdown["isoprof"].median < 3)
    churned = bench.in_turns({name: partial(run, name, busy) for name in names[1:]})
    for peer in peers:
        pauses = "nonblocking" not in peer
        bench.compare("the same", slowdown["isoprof"], peer, slowdown[peer], 1 if pauses else None)
        bench.compare("the profiler's CPU, s", got["isoprof.cpu"], peer, got[f"{peer}.cpu"],
                      None if pauses else 1)
        ours, theirs = churned["isoprof.failed"], churned[f"{peer}.failed"]
        bench.state(f"failed samples among brief calls, %; {peer}: {theirs}", ours,
                    "" if pauses else "no more", ours.median <= theirs.median)


def less(series: Series, base: Series) -> Series:
    return Series([a - b for a, b in zip(series.values, base.values)])


def python_pauses(bench: Bench) -> None:
    def spy(*flags: str) -> Profiler:
        return lambda pid: ["py-spy", "record", "-r", 1000, "-f", "raw", "-o", "spy.txt", *flags,
                            "-p", pid]
    steady: Command = [bench.root / "tests/benchmarks/py_pauses.py", FRAMES, SECONDS]
    busy = ("import argparse, ast, time\nsource = open(argparse.__file__).read()\n"
            f"stop = time.time() + {SECONDS}\n"
            "while time.time() < stop: ast.unparse(ast.parse(source))")
    contest(bench, "Python 3.13", ["python3.13", *steady], ["python3.13", "-c", busy],
            {"py-spy": spy(), "py-spy --native": spy("--native"),
             "py-spy --nonblocking": spy("--nonblocking")})
    launched(bench, "Debian's Python", ["/usr/bin/python3", *steady], 3)


def ruby_pauses(bench: Bench) -> None:
    def spy(*flags: str) -> Profiler:
        return lambda pid: ["rbspy", "record", "-r", 1000, "-s", "-o", "collapsed", "-f", "spy.txt",
                            "--raw-file", "spy.gz", *flags, "-p", pid]
    busy = ("require 'pp'; data = Array.new(50) { |i| {i => [i.to_s, {a: 1..i}]} }; "
            f"stop = Time.now + {SECONDS}; data.pretty_inspect while Time.now < stop")
    contest(bench, "Ruby", ["ruby", bench.root / "tests/benchmarks/rb_pauses.rb", FRAMES, SECONDS],
            ["ruby", "-e", busy], {"rbspy": spy(), "rbspy --nonblocking": spy("--nonblocking")})


def launched(bench: Bench, vm: str, target: Command, aim: int, own: Command = ()) -> None:
    """`own` are the arguments that turn the VM's own profiler on."""
    commands: dict[str, Command] = {
        "alone": target, "bpf": [*bench.isoprof(), *target],
        "fallback": [*bench.isoprof(backend="fallback"), *target]}
    if own:
        commands["own"] = [*target, *own]
    got = bench.in_turns({name: partial(printed, command) for name, command in commands.items()})
    bpf = less(got["bpf"], got["alone"])
    bench.state(f"{vm}'s slowdown at {FRAMES} script frames, %", bpf, f"under {aim}",
                bpf.median < aim)
    bench.state("the same by the fallback", less(got["fallback"], got["alone"]))
    if own:
        bench.compare("the same", bpf, "its own profiler", less(got["own"], got["alone"]), None)


def lua_pauses(bench: Bench) -> None:
    launched(bench, "Lua", ["lua5.4", bench.root / "tests/benchmarks/lua_pauses.lua", FRAMES,
                            SECONDS], 5)


def go_pauses(bench: Bench) -> None:
    subprocess.run(words(["go", "build", "-ldflags=-s -w -linkmode=external", "-o", "pauses",
                          bench.root / "tests/benchmarks/go_pauses/main.go"]),
                   check=True, env={**os.environ, "CGO_ENABLED": "1", "CC": "gcc"})
    launched(bench, "Go", ["./pauses", FRAMES, SECONDS], 3, ["own.pprof"])
