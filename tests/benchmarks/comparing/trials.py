"""Measures how often `diff` and `compare` find a change that is there, and one that is not.

The steps, of which each prints a table:
  pool     records each program unchanged and changed, in a random order, into the folder
  judge    gives `diff` pairs and groups that are drawn from that pool
  live     runs `record` and `diff` on the unchanged programs
  compare  runs `compare` on programs that are 5% slower
  same     runs `compare` on the unchanged programs
"""

import argparse
import itertools
import json
import random
import resource
import shlex
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
STAGE_SECONDS = 0.3
# What one of a program's three stages is multiplied by.
FACTORS = (1.15, 1.3, 1.6, 2.0, 4.0)
UNCHANGED_RUNS = 30
CHANGED_RUNS = 9  # for each factor; they change each stage in turn
DRAWS = 90

# The noise model's constants were chosen on the first two alone.
PROGRAMS = {
    "c++-tuned": ("Match", "Count", "Deflate"),
    "node-tuned": ("parse", "compress", "sign"),
    "c++": ("Reparse", "Format", "Pack"),
    "node": ("render", "route", "rank"),
}


def cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


@dataclass
class Program:
    name: str
    start: list[str]
    rounds: dict[str, int]

    @staticmethod
    def calibrated(name: str, build: Path, folder: Path) -> "Program":
        """Gives each stage a third of the run, less what starting takes."""
        start = (["node", str(HERE / "pipeline.js")] if name.startswith("node")
                 else [str(build / "bin/pipeline_benchmark")])
        saved = folder / f"{name}.json"
        if not saved.exists():
            idle = min(cpu_seconds(start) for _ in range(3))
            rounds = dict.fromkeys(PROGRAMS[name], 300)
            for stage, _ in itertools.product(rounds, range(3)):
                took = min(cpu_seconds([*start, stage, str(rounds[stage])]) for _ in range(2))
                rounds[stage] = round(rounds[stage] * STAGE_SECONDS / max(took - idle, 0.01))
            saved.write_text(json.dumps(rounds))
        return Program(name, start, json.loads(saved.read_text()))

    def stage(self, number: int) -> str:
        return PROGRAMS[self.name][number % 3]

    def command(self, changed: str = "", factor: float = 1) -> list[str]:
        return self.start + [word for stage, rounds in self.rounds.items() for word in
                             (stage, str(round(rounds * (factor if stage == changed else 1))))]


@contextmanager
def compiling(jobs: int) -> Iterator[None]:
    """Keeps that many compilers running, with random pauses, so that the load keeps changing."""
    done = threading.Event()

    def work() -> None:
        while not done.wait(random.uniform(0, 2)):
            subprocess.run(["g++", "-std=c++20", "-O2", "-c", HERE / "pipeline.cc", "-o",
                            "/dev/null"], check=True)

    threads = [threading.Thread(target=work) for _ in range(jobs)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()


def is_alarm(result: Any) -> bool:
    """Either way, whatever the limit."""
    return bool(result["confirmed_change"] != 0)


def names_first(result: Any, stage: str) -> bool:
    words = result["causes"][0]["name"].replace("::", " ").split() if result["causes"] else [""]
    return bool(result["confirmed_change"] > 0 and words[-1] == stage)


@dataclass
class Trial:
    isoprof: Path
    program: Program
    pool: Path
    tries: int

    def ask(self, *arguments: str | Path) -> Any:
        done = subprocess.run([self.isoprof, *arguments, "--json", "--limit", "1"], check=False,
                              stdout=subprocess.PIPE)
        return json.loads(done.stdout)

    def record(self, name: str, command: list[str]) -> Path:
        path = self.pool / f"{name}.isoprof"
        subprocess.run([self.isoprof, "record", "-q", "-o", path, "--", *command], check=True,
                       stdout=subprocess.DEVNULL)
        return path

    def step_pool(self) -> None:
        runs = [(1.0, run) for run in range(UNCHANGED_RUNS)]
        runs += itertools.product(FACTORS, range(CHANGED_RUNS))
        random.shuffle(runs)
        for factor, run in runs:
            self.record(f"{factor}-{run}", self.program.command(self.program.stage(run), factor))
        print(f"{len(runs)} recordings")

    def step_judge(self) -> None:
        draw = random.Random(1)
        unchanged = sorted(self.pool.glob("1.0-*.isoprof"))
        times = [self.ask("diff", path, path)["whole"]["before_self_s"] for path in unchanged]
        print(f"unchanged runs take {min(times):.2f} to {max(times):.2f} s")
        for runs in (1, 5):
            groups = [draw.sample(unchanged, 2 * runs) for _ in range(200)]
            alarms = sum(is_alarm(self.ask("diff", "--before", *group[:runs], "--after",
                                           *group[runs:])) for group in groups)
            print(f"false alarms, {runs} a side: {alarms} of {len(groups)}")
        for factor in FACTORS:
            caught = named = 0
            for number in range(DRAWS):
                run = number % CHANGED_RUNS
                result = self.ask("diff", draw.choice(unchanged),
                                  self.pool / f"{factor}-{run}.isoprof")
                caught += result["confirmed_change"] > 0
                named += names_first(result, self.program.stage(run))
            print(f"a stage times {factor}, one pair: caught {caught}, and named first {named},"
                  f" of {DRAWS}")

    def step_live(self) -> None:
        alarms = sum(is_alarm(self.ask("diff", *(self.record(side, self.program.command())
                                                 for side in ("before", "after"))))
                     for _ in range(self.tries))
        print(f"false alarms, one pair: {alarms} of {self.tries}")

    def compare(self, factor: float) -> list[tuple[Any, str]]:
        results, seconds = [], []
        for number in range(self.tries):
            stage = self.program.stage(number)
            start = time.monotonic()
            result = self.ask("compare", shlex.join(self.program.command()),
                              shlex.join(self.program.command(stage, factor)))
            seconds.append(time.monotonic() - start)
            print(f"  {seconds[-1]:.0f} s, {stage}: {result['result']};",
                  *(cause["name"] for cause in result["causes"]), flush=True)
            results.append((result, stage))
        print(f"median {statistics.median(seconds):.0f} s")
        return results

    def step_compare(self) -> None:
        results = self.compare(FACTORS[0])
        print(f"caught {sum(result['confirmed_change'] > 0 for result, _ in results)}, and named"
              f" first {sum(names_first(*pair) for pair in results)}, of {self.tries}")

    def step_same(self) -> None:
        alarms = sum(is_alarm(result) for result, _ in self.compare(1))
        print(f"false alarms: {alarms} of {self.tries}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=["c++", "node"])
    parser.add_argument("--loaded", action="store_true", help="run two compilers meanwhile")
    parser.add_argument("--tries", type=int, default=10, help="of each program, in live steps")
    parser.add_argument("folder", type=Path)
    parser.add_argument("steps", nargs="+", choices=["pool", "judge", "live", "compare", "same"])
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    machine = "loaded" if options.loaded else "quiet"
    programs = [Program.calibrated(name, options.build, options.folder)
                for name in options.programs]
    for step, program in itertools.product(options.steps, programs):
        pool = options.folder / f"{program.name}-{machine}"
        pool.mkdir(exist_ok=True)
        print(f"\n{step}: {program.name}, {machine}", flush=True)
        with compiling(2 if options.loaded and step != "judge" else 0):
            trial = Trial(options.build / "bin/isoprof", program, pool, options.tries)
            getattr(trial, f"step_{step}")()


if __name__ == "__main__":
    main()
