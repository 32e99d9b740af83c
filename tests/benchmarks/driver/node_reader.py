"""What it costs to read a Node that has no flags."""

import time
from functools import partial
from pathlib import Path

from measure import (Bench, Command, Figures, Series, output, own_peak_mb, printed, running,
                     wait_until)


def node_pauses(bench: Bench) -> None:
    starts: dict[str, Command] = {
        "alone": ["node"],
        "bpf": [*bench.isoprof("--no-runtime-flags"), "node"],
        "fallback": [*bench.isoprof("--no-runtime-flags", backend="fallback"), "node"],
        "own": ["node", "--cpu-prof", "--cpu-prof-interval=1000"]}
    for frames in (15, 50):
        script: Command = [bench.root / "tests/benchmarks/node_pauses.js", frames, 2]
        got = bench.in_turns(
            {name: partial(printed, [*start, *script]) for name, start in starts.items()})
        bpf, fallback, own = (
            Series([a - b for a, b in zip(got[name].values, got["alone"].values)])
            for name in ("bpf", "fallback", "own"))
        what = f"Node's slowdown at {frames} script frames, %"
        bench.compare(what, bpf, "`node --cpu-prof`", own, 1 if frames == 15 else None)
        if frames == 15:
            bench.state("the same", bpf, "under 3", bpf.median < 3)
        bench.compare("the same by the fallback", fallback, "`node --cpu-prof`", own, None)


def node_attach(bench: Bench) -> None:
    def attach() -> Figures:
        with running(["node", bench.root / "tests/workloads/node_inlined.js", 100]) as target:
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
    bench.state("from the start of `record -p` to Node's first named sample, ms", got[".ms"],
                "under 300", got[".ms"].median < 300)
    bench.state("the recorder's peak memory, MB", got[".peak"], "under 150",
                got[".peak"].median < 150)
