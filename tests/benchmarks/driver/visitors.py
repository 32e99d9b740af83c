"""Programs of every runtime that start, work, and end or are killed, all the time."""

import itertools
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from dataclasses import dataclass

from measure import Bench, Command, words

SECONDS = "SECONDS"  # in a command, how long it is to work
AT_ONCE = 3
LONGEST_S = 3
PATIENCE_S = 120


@dataclass
class Kind:
    name: str
    sign: str  # a function, or the file of one, that only this kind runs
    commands: list[Command]


def kinds(bench: Bench) -> list[Kind]:
    """Compiles those that need it, into the working folder."""
    work = bench.root / "tests/workloads"
    shutil.copy(work / "dart_work.dart", "dart_compiled.dart")
    builds: list[Command] = [
        ["javac", "-encoding", "UTF-8", "-d", ".", work / "Work.java"],
        ["dart", "compile", "aot-snapshot", "-o", "work.aot", "dart_compiled.dart"],
        ["go", "build", "-C", work / "go_work", "-buildvcs=false", "-ldflags=-s -w",
         "-o", bench.scratch / "go_work", "main.go"]]
    for build in builds:
        subprocess.run(words(build), check=True, stdout=subprocess.DEVNULL,
                       env=os.environ | {"CGO_ENABLED": "0", "GOTOOLCHAIN": "local"})

    def in_modes(modes: str, *command: object) -> list[Command]:
        return [[*map(str, command), mode, SECONDS] for mode in modes.split()]

    vm, split = bench.program("vm_program"), bench.program("split_program")
    return [
        Kind("Node", "node_workers.js", [
            ["node", work / "node_workers.js"], ["node", work / "node_wasm.js"],
            ["node", work / "node_workers.js"],
            ["node", "--expose-gc", work / "node_code_churn.js"]]),
        Kind("Dart's JIT", "dart_work.dart",
             in_modes("inlined isolates deep", "dart", work / "dart_work.dart")),
        Kind("compiled Dart", "dart_compiled.dart",
             in_modes("inlined isolates crowd", "dartaotruntime", "work.aot")),
        Kind("Java", "Work.java",
             in_modes("inlined churn deep", "java", "-Xmx128m", "-XX:-UsePerfData", "Work")),
        Kind("Python", "py_work.py", in_modes("jobs forks threads kinds interpreters deep",
                                              "python3", work / "py_work.py")),
        Kind("Ruby", "rb_work.rb",
             in_modes("jobs kinds ractors namesakes deep", "ruby", work / "rb_work.rb")),
        Kind("Lua", "lua_work.lua", in_modes("jobs kinds deep", "lua5.4", work / "lua_work.lua")),
        Kind("Go", "main.go", in_modes("goroutines garbage channels deep", "./go_work")),
        Kind("native", "HotThree", [
            [split, SECONDS], ["sh", "-c", 'for _ in $(seq 100); do "$0" 0.002; done', split]]),
        Kind("the library", "keeper", [[vm, "array"], [vm, "storm", SECONDS], [vm, "array"],
                                       [vm, "interpret"], [vm, "fork"]])]


@dataclass
class Visit:
    kind: Kind
    process: "subprocess.Popen[bytes]"
    until: float
    is_doomed: bool


class Visitors:
    def __init__(self, all_kinds: list[Kind]) -> None:
        self.ended: Counter[str] = Counter()
        self.killed: Counter[str] = Counter()
        self.failures: list[str] = []
        self._turns = itertools.cycle([(kind, itertools.cycle(kind.commands))
                                       for kind in all_kinds])
        self._visits: list[Visit] = []
        self._random = random.Random(1)

    def tend(self) -> None:
        self._visits = [visit for visit in self._visits if self._goes_on(visit)]
        while len(self._visits) < AT_ONCE:
            self._start()

    def leave(self) -> None:
        while self._visits:
            self._kill(self._visits.pop())

    def _start(self) -> None:
        kind, commands = next(self._turns)
        # Many lives are brief, since most that can go wrong does so at a start or an end.
        seconds = 0.02 + LONGEST_S * self._random.random() ** 2
        is_doomed = self._random.random() < 1 / 3
        work_s = LONGEST_S + 1 if is_doomed else seconds
        command = [f"{work_s:.2f}" if word == SECONDS else word for word in words(next(commands))]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
        until = time.monotonic() + (seconds if is_doomed else PATIENCE_S)
        self._visits.append(Visit(kind, process, until, is_doomed))

    def _goes_on(self, visit: Visit) -> bool:
        code = visit.process.poll()
        if code is not None:
            self.ended[visit.kind.name] += 1
            if code != 0:
                self.failures.append(f"{visit.process.args!r} exited with {code}")
            return False
        if time.monotonic() < visit.until:
            return True
        if not visit.is_doomed:
            self.failures.append(f"{visit.process.args!r} did not end")
        self._kill(visit)
        return False

    def _kill(self, visit: Visit) -> None:
        group = visit.process.pid
        os.killpg(group, signal.SIGKILL)
        visit.process.wait()
        self.killed[visit.kind.name] += 1
        # This is the namespace's first process, so the orphans are now its children.
        try:
            while True:
                os.waitpid(-group, 0)
        except ChildProcessError:
            pass
