"""How cost grows with rate, depth, threads and duration, as rows and as one plot."""

import os
import subprocess
from functools import partial
from pathlib import Path

from measure import Bench, Command, Figures, Series, spent_by_recorder
from target import pause

CPUS = os.cpu_count() or 1
Curve = dict[int, Series]


def crowd(bench: Bench, rate: int = 1000, threads: int = CPUS, length: int = 1) -> Figures:
    """About a second of shallow work for every core, times `length`."""
    work: Command = [bench.program("crowd_benchmark"), threads, 0, 500 * CPUS * length]
    figures = spent_by_recorder(bench.isoprof("-F", rate), work)
    return figures | {"work": float(Path("output").read_text()), "lost": bench.report()["lost"]}


def panel(title: str, x: str, y: str, curves: dict[str, Curve]) -> str:
    lines = [f'set title "{title}"; set xlabel "{x}"; set ylabel "{y}"',
             "plot " + ", ".join(f'"-" with yerrorlines lw 2 pt 7 title "{name}"'
                                 for name in curves)]
    for curve in curves.values():
        lines += [f"{at} {s.median} {min(s.values)} {max(s.values)}" for at, s in curve.items()]
        lines.append("e")
    return "\n".join(lines)


def growth(bench: Bench) -> None:
    rates, depths = (100, 1000, 4000, 10_000, 20_000), (10, 100, 1000, 4000)
    crowds, lengths = (CPUS, 32, 256, 2000), (1, 10)
    got = bench.in_turns(
        {f"{n} Hz": partial(crowd, bench, rate=n) for n in rates}
        | {f"{n} threads": partial(crowd, bench, threads=n) for n in crowds}
        | {f"{n} times": partial(crowd, bench, length=n) for n in lengths}
        | {f"{n} deep": partial(pause, bench, n, bench.isoprof(), with_perf=True) for n in depths},
        min(bench.rounds, 3))

    for rate in 10_000, 20_000:
        lost = got[f"{rate} Hz.lost"]
        bench.state(f"samples lost at {rate:,} Hz on all cores", lost,
                    "none" if rate == 10_000 else "", max(lost.values) == 0)
    for figure, what in ("cpu", "CPU, s"), ("peak", "peak memory, MB"):
        bench.compare(f"at ten times the duration, the recorder's {what}",
                      got[f"10 times.{figure}"], "once", got[f"1 times.{figure}"], None)

    plot = bench.build / "growth.png"
    script = [
        f'set terminal pngcairo size 1100,720 font "sans,11"; set output "{plot}"',
        "set multiplot layout 2,2; set logscale x; set yrange [0:*]; set grid; set key left top",
        "set autoscale xfix; set offsets graph 0.05, graph 0.05, graph 0.1, 0",
        panel("Pause of a sample, by depth", "frames of 224 bytes", "µs", {
            "isoprof, whole stack": {n: got[f"{n} deep.isoprof"] for n in depths},
            "perf record -g, at most 127 frames": {n: got[f"{n} deep.perf"] for n in depths},
            "empty BPF program": {n: got[f"{n} deep.empty"] for n in depths}}),
        "unset key",
        panel("Time for fixed work on all cores, by rate", "Hz", "s",
              {"": {n: got[f"{n} Hz.work"] for n in rates}}),
        panel("Recorder's CPU for that work, by rate", "Hz", "s",
              {"": {n: got[f"{n} Hz.cpu"] for n in rates}}),
        panel("Recorder's CPU for that work, by busy threads", "threads, at 1 kHz", "s",
              {"": {n: got[f"{n} threads.cpu"] for n in crowds}})]
    subprocess.run(["gnuplot"], input="\n".join(script) + "\n", text=True, check=True)
    print(f"\nThe plot is {plot}")
