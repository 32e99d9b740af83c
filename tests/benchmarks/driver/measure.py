"""Runs programs, and measures them in turns."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

Command = Sequence[str | Path | int | float]
Figures = dict[str, float]


@dataclass
class Series:
    values: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def __str__(self) -> str:
        def digits(value: float) -> str:
            return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        if len(self.values) == 1:
            return digits(self.median)
        return f"{digits(self.median)} ({digits(min(self.values))} to {digits(max(self.values))})"


@dataclass
class Bench:
    """Programs run in `scratch`, which is the working folder."""
    build: Path
    root: Path
    scratch: Path
    rounds: int
    beside: Path | None  # another isoprof, such as the last release
    missed: int = 0

    def program(self, name: str) -> Path:
        return self.build / "bin" / name

    def isoprof(self, *options: str | int, backend: str = "bpf",
                program: Path | None = None) -> Command:
        return [program or self.program("isoprof"), "record", "-q", "--backend", backend, *options,
                "--"]

    def versions(self, measure: Callable[[Path], Figures]) -> dict[str, Callable[[], Figures]]:
        """The contenders "isoprof" and, if there is another, "other"."""
        programs = {"isoprof": self.program("isoprof"), "other": self.beside}
        return {name: partial(measure, program) for name, program in programs.items() if program}

    def compare_other(self, got: Mapping[str, Series], figure: str = "", most: float | None = None,
                      what: str = "the same") -> None:
        """For the contenders of versions()."""
        suffix = figure and f".{figure}"
        if self.beside and "other" + suffix in got:
            name = output([self.beside, "--version"]).strip()
            self.compare(what, got["isoprof" + suffix], name, got["other" + suffix], most)
        elif what != "the same":
            self.state(what, got["isoprof" + suffix])

    def perf(self, *options: str, timing: Command = ("-F", 1000)) -> Command:
        return ["perf", "--buildid-dir", self.scratch / "ids", "record", "-q", "-e", "cpu-clock",
                *timing, "-o", "perf.data", *options, "--"]

    def report(self) -> dict[str, Any]:
        result: dict[str, Any] = json.loads(output([self.program("isoprof"), "report", "--json"]))
        return result

    def in_turns(self, contenders: Mapping[str, Callable[[], Figures]],
                 rounds: int | None = None) -> dict[str, Series]:
        """Keyed by contender and figure, as in "perf.cpu". Each round starts with another."""
        results: dict[str, Series] = {}
        names = list(contenders)
        for turn in range(rounds or self.rounds):
            first = turn % len(names)
            for name in names[first:] + names[:first]:
                for figure, value in contenders[name]().items():
                    key = f"{name}.{figure}" if figure else name
                    results.setdefault(key, Series([])).values.append(value)
        return results

    def compare(self, what: str, ours: Series, peer: str, theirs: Series,
                most: float | None) -> None:
        """The ratio is the median of each round's."""
        ratio = statistics.median(a / b for a, b in zip(ours.values, theirs.values))
        verdict = "" if most is None else self.verdict(ratio <= most, f"at most {most:.3g}x")
        print(f"| {what} | {ours} | {peer}: {theirs} | {ratio:.3g}x | {verdict} |", flush=True)

    def state(self, what: str, ours: Series, aim: str = "", holds: bool = True) -> None:
        print(f"| {what} | {ours} | | | {aim and self.verdict(holds, aim)} |", flush=True)

    def verdict(self, holds: bool, aim: str) -> str:
        self.missed += not holds
        return aim if holds else f"{aim}: **missed**"


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def output(command: Command) -> str:
    return subprocess.run(words(command), check=True, text=True, stdout=subprocess.PIPE).stdout


def printed(command: Command) -> Figures:
    """The first number that the command prints."""
    return {"": float(output(command).split()[0])}


def nanoseconds(command: Command) -> Figures:
    """The CPU time of each item, or else iteration, in a Google Benchmark program."""
    runs = json.loads(output([*command, "--benchmark_min_time=0.05", "--benchmark_format=json"]))
    figures = {}
    for run in runs["benchmarks"]:
        if run.get("error_occurred"):
            raise RuntimeError(f"{run['name']}: {run['error_message']}")
        per_second = run.get("items_per_second")
        figures[run["name"]] = 1e9 / per_second if per_second else run["cpu_time"]
    return figures


@contextmanager
def running(command: Command) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(words(command), stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_until(condition: Callable[[], bool], what: str) -> None:
    end = time.monotonic() + 60
    while not condition():
        if time.monotonic() > end:
            raise RuntimeError(f"waited a minute for {what}")
        time.sleep(0.001)


def own_peak_mb(pid: int) -> float:
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith("VmHWM:"):
            return int(line.split()[1]) / 1024
    return 0


def spent(command: Command) -> Figures:
    """`cpu` and `family_peak` include the children that it waited for; `peak` does not."""
    start = time.monotonic()
    with open("output", "wb") as out, open("errors", "wb") as errors:
        process = subprocess.Popen(words(command), stdout=out, stderr=errors)
    peak = 0.0
    while True:
        pid, status, usage = os.wait4(process.pid, os.WNOHANG)
        if pid != 0:
            break
        peak = max(peak, own_peak_mb(process.pid))
        time.sleep(0.005)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise RuntimeError(f"{words(command)} failed: {Path('errors').read_text()}")
    return {"cpu": usage.ru_utime + usage.ru_stime, "peak": peak,
            "family_peak": usage.ru_maxrss / 1024, "elapsed": time.monotonic() - start}


def spent_by_recorder(recorder: Command, target: Command) -> Figures:
    """The same, less the CPU time of the target and its children."""
    figures = spent([*recorder, "bash", "-c", '"$@" && times >times', "bash", *target])
    for spelled in Path("times").read_text().split():
        minutes, seconds = spelled.rstrip("s").split("m")
        figures["cpu"] -= 60 * int(minutes) + float(seconds)
    return figures
