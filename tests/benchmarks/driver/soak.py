"""Runs `record --all --rotate` while programs of every runtime come and go, and judges the run.
scripts/by-hand/soak starts it in a pid namespace of its own."""

import argparse
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import population
import visitors
from machine import descriptors
from measure import Bench, Figures, own_peak_mb, words

PERIOD_S = 10
PATIENCE_S = 6 * PERIOD_S
# These are there before the recording, and stay.
RESIDENTS = {"python": "resident.py", "ruby": "resident.rb", "lua": "resident.lua",
             "node": "resident.js", "java": "Resident.java"}
# How far the last quarter's median may lie above that of the third.
SLACK = {"own memory, MB": 2, "descriptors": 8, "threads": 2}


@dataclass
class Run:
    readings: list[Figures] = field(default_factory=list)  # one a second
    peak_mb: float = 0
    failures: list[str] = field(default_factory=list)


def pieces() -> list[Path]:
    return sorted(Path("pieces").glob("*.isoprof"))


def read_recorder(pid: int) -> Figures:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    status = {name: value for name, _, value in (line.partition(":") for line in lines)}
    return {"own memory, MB": int(status["RssAnon"].split()[0]) / 1024,
            "descriptors": descriptors(pid), "threads": int(status["Threads"])}


def watch(recorder: "subprocess.Popen[bytes]", guests: visitors.Visitors, seconds: float) -> Run:
    run, start = Run(), time.monotonic()
    first_seen: dict[int, float] = {}  # by the number of pieces
    while (elapsed := time.monotonic() - start) < seconds and recorder.poll() is None:
        guests.tend()
        if elapsed >= len(run.readings) + 1:
            try:
                run.readings.append(read_recorder(recorder.pid))
            except KeyError:  # it has just ended
                continue
            run.peak_mb = own_peak_mb(recorder.pid)
            if elapsed - first_seen.setdefault(len(pieces()), elapsed) > PATIENCE_S:
                run.failures.append(f"the recorder wrote no piece for {PATIENCE_S} s")
                break
        time.sleep(0.005)
    return run


def stop(recorder: "subprocess.Popen[bytes]") -> list[str]:
    if recorder.poll() is not None:
        return [f"the recorder ended early, with {recorder.returncode}"]
    recorder.send_signal(signal.SIGINT)
    try:
        code = recorder.wait(PATIENCE_S)
    except subprocess.TimeoutExpired:
        recorder.kill()
        return [f"the recorder had not ended {PATIENCE_S} s after SIGINT"]
    return [f"the recorder exited with {code}"] if code != 0 else []


def judge_growth(readings: list[Figures]) -> list[str]:
    quarter = len(readings) // 4
    if quarter == 0:
        return ["the run was too short to have quarters"]
    failures = []
    for what, slack in SLACK.items():
        values = [reading[what] for reading in readings]
        medians = [statistics.median(values[at * quarter:][:quarter]) for at in range(4)]
        print(f"| {what}, by quarter | {', '.join(f'{median:.4g}' for median in medians)}; "
              f"at most {max(values):.4g} |")
        if medians[3] > medians[2] + slack:
            failures.append(f"{what}: still growing, from {medians[2]:.4g} to {medians[3]:.4g}")
    return failures


def judge_pieces(bench: Bench, signs: dict[str, str]) -> list[str]:
    failures = [f"{path} was left unfinished" for path in Path("pieces").glob("*.partial")]
    totals: Counter[str] = Counter()
    tallies: Counter[str] = Counter()
    named_s = {name: [0.0, 0.0] for name in signs}  # in each half
    paths = pieces()
    for number, path in enumerate(paths):
        result = subprocess.run([bench.program("isoprof"), "report", "--json", path], text=True,
                                capture_output=True, timeout=PATIENCE_S)
        if result.returncode != 0:
            failures.append(f"{path} does not open: {result.stderr.strip()}")
            continue
        report = json.loads(result.stdout)
        failures += [f"{path}: {note}" for note in report["notes"] if note.startswith(
            ("The recording ends early", "The recording ended early", "The recording is damaged"))]
        totals.update({key: report[key] for key in ("samples", "lost", "truncated")})
        tallies.update(report["tallies"])
        for name, sign in signs.items():
            named_s[name][2 * number // len(paths)] += max(
                (row["total_s"] for row in report["rows"] if not row["name"].startswith("[")
                 and sign in (row["name"], Path(row.get("file", "")).name)), default=0)

    # The sampler counts these by itself, in the kernel. A sample may be in the next piece.
    taken, kept, lost = tallies.pop("samples.taken", 0), totals["samples"], totals["lost"]
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    print(f"| pieces | {len(paths)}, of {megabytes:.1f} MB in all |")
    print(f"| samples | {taken:,} taken, {kept:,} kept, {lost:,} lost; "
          f"{totals['truncated']:,} truncated |")
    print(f"| tallies | {', '.join(f'{name} {n:,}' for name, n in sorted(tallies.items()))} |")
    if kept + lost != taken or kept == 0:
        failures.append(f"{kept:,} samples were kept and {lost:,} lost, of {taken:,} taken")
    for name, halves in named_s.items():
        print(f"| {name}: time under its named frames, by half, s | {halves[0]:.2f}, "
              f"{halves[1]:.2f} |")
        if 0 in halves:
            failures.append(f"{name} has no named frames in one half of the run")
    return failures


def soak(bench: Bench, minutes: float, options: list[str]) -> list[str]:
    kinds = visitors.kinds(bench)
    guests = visitors.Visitors(kinds)
    os.mkdir("pieces")
    command = words([bench.program("isoprof"), "record", "-q", "--all", "--rotate", f"{PERIOD_S}s",
                     "-o", "pieces/soak.isoprof", *(options or ["-F", "1000"])])
    with population.residents(bench, dict.fromkeys(RESIDENTS, 2)) as inputs, \
            population.requests(inputs, 10), subprocess.Popen(command) as recorder:
        try:
            run = watch(recorder, guests, 60 * minutes)
        finally:
            stopping = stop(recorder)
            guests.leave()
    print(f"| {minutes:g} minutes of `{' '.join(command[1:])}` | |\n|---|---|")
    print(f"| processes | {guests.ended.total():,} ended, {guests.killed.total():,} killed |")
    print(f"| peak memory, with files, MB | {run.peak_mb:.0f} |")
    signs = {kind.name: kind.sign for kind in kinds}
    signs |= {f"resident {name}": sign for name, sign in RESIDENTS.items()}
    return (run.failures + stopping + guests.failures + judge_growth(run.readings)
            + judge_pieces(bench, signs))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/by-hand/soak", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("minutes", type=float)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="for record (default: -F 1000)")
    arguments = parser.parse_args()
    # Anywhere else, --all would record the processes of others.
    if os.getpid() != 1:
        parser.error("it must be the first process of a pid namespace")
    build, root = arguments.build.resolve(), Path(__file__).resolve().parents[3]
    os.environ.pop("SUDO_UID", None)
    os.environ["LC_ALL"] = "C.UTF-8"
    scratch = Path(tempfile.mkdtemp(prefix="isoprof-soak-"))
    os.chdir(scratch)
    failures = soak(Bench(build, root, scratch, 1, None), arguments.minutes, arguments.options)
    if failures:
        sys.exit("\n".join(f"FAILED: {failure}" for failure in failures)
                 + f"\nThe pieces are in {scratch}/pieces")
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
