"""What sampling costs the program that is sampled."""

from functools import partial
from pathlib import Path

from measure import Bench, Command, Figures, nanoseconds, output, printed, running

# With the frames below them, 8 KB of stack.
SHALLOW = 35
# Seconds, after which a recorder has read the names of a program that uses every CPU.
WARM_UP = 3.5


def pause(bench: Bench, frames: int, recorders: Command, empty: str = "empty-program",
          with_perf: bool = False) -> Figures:
    """All interrupt one run. The recorders keep to the first CPU; the thread moves to the last."""
    periods = {"isoprof": 993.82} | ({"perf": 1481} if with_perf else {})
    perf = bench.perf("-g", timing=("-c", 1_481_000)) if with_perf else []
    medians = output(["taskset", "-c", 0, *perf, *recorders, bench.program("pause_benchmark"),
                      frames, empty, *periods.values()])
    return dict(zip(["empty", *periods], map(float, medians.split())))


def pauses(bench: Bench) -> None:
    def both(program: Path) -> Figures:
        recorder = bench.isoprof(program=program)
        runs = {"shallow": pause(bench, SHALLOW, recorder, with_perf=True),
                "deep": pause(bench, 1000, recorder)}
        return {f"{run}.{name}": value for run, gaps in runs.items()
                for name, value in (gaps | {"ratio": gaps["isoprof"] / gaps["empty"]}).items()}

    got = bench.in_turns(bench.versions(both) | {
        "fallback": partial(pause, bench, SHALLOW, bench.isoprof(backend="fallback"),
                            "empty-handler")})
    for run, what, most in (("shallow", "pause of a sample, 8 KB stack, µs", 1.05),
                            ("deep", "pause at 1,000 frames, µs", 2)):
        bench.compare(what, got[f"isoprof.{run}.isoprof"], "empty BPF program",
                      got[f"isoprof.{run}.empty"], most)
        bench.compare_other(got, f"{run}.ratio", what="that ratio")
    bench.compare("pause with an 8 KB stack, µs", got["isoprof.shallow.isoprof"],
                  "`perf record -g`", got["isoprof.shallow.perf"], 1)
    bench.compare("the fallback's pause, 8 KB stack", got["fallback.isoprof"], "empty handler",
                  got["fallback.empty"], 1.25)


def brief(bench: Bench) -> None:
    """Programs of about 0.4 s on both cores, beside which a recorder has names to read."""
    def elapsed(program: Command, recorder: Command) -> Figures:
        return printed([*recorder, "bash", "-c", 'TIMEFORMAT=%R; { time "$@" >out; } 2>&1', "bash",
                        *program])

    Path("text").write_text("".join(f"{n * n}\n" for n in range(1_000_000)))
    programs: dict[str, Command] = {
        "`xz -T2`": ["xz", "-1", "-T2", "--block-size=1MiB", "-c", "text"],
        "a ping-pong through pipes": [bench.program("ping_pong_program"), 9000, 0]}
    for name, program in programs.items():
        run = partial(elapsed, program)
        got = bench.in_turns(bench.versions(lambda path: run(bench.isoprof(program=path))) | {
            "alone": partial(run, []), "perf": partial(run, bench.perf("-g", "--no-bpf-event"))},
            5 * bench.rounds)
        bench.compare(f"{name}, s", got["isoprof"], "no profiler", got["alone"], 1.05)
        bench.compare("the same", got["isoprof"], "`perf record -g`", got["perf"], None)
        bench.compare_other(got)


def bystander(bench: Bench) -> None:
    with running(["taskset", "-c", 0, *bench.isoprof(), "sleep", 600]):
        got = bench.in_turns({"": partial(pause, bench, SHALLOW, [])})
    bench.compare("pause of a bystander, each tick, µs", got[".isoprof"], "empty BPF program",
                  got[".empty"], None)


def ping_pong(bench: Bench) -> None:
    recorders: dict[str, Command] = {
        "alone": [], "cpu": bench.isoprof(), "wall": bench.isoprof("--mode", "wall"),
        "perf": bench.perf("-g")}
    got = bench.in_turns({
        name: partial(printed, [*recorder, bench.program("ping_pong_program"), 20_000, WARM_UP])
        for name, recorder in recorders.items()}, 2 * bench.rounds + 1)
    bench.compare("cross-core pipe round trip, µs", got["cpu"], "no profiler", got["alone"], 1.05)
    bench.compare("the same", got["cpu"], "`perf record -g`", got["perf"], None)
    bench.compare("the same in wall mode", got["wall"], "no profiler", got["alone"], 1.1)


def spans(bench: Bench) -> None:
    # As root, Tracy would trace the whole machine; and it broadcasts. With loopback down it cannot
    # listen there, and then empties its queues as a viewer would.
    confined: Command = ["unshare", "-n", "setpriv", "--reuid=65534", "--regid=65534",
                         "--clear-groups", "--inh-caps=+dac_read_search",
                         "--ambient-caps=+dac_read_search", "env", "TRACY_NO_SYS_TRACE=1",
                         "TRACY_ONLY_LOCALHOST=1"]

    # Another isoprof has this program beside it if it lies in the folder that it was built in.
    def api(isoprof: Path) -> Figures:
        program = isoprof.with_name("api_benchmark")
        return nanoseconds([program]) if program.exists() else {}

    got = bench.in_turns(bench.versions(api) | {
        "tracy": partial(nanoseconds, [*confined, bench.program("tracy_benchmark")]),
        "lttng": partial(nanoseconds, [*confined, bench.program("lttng_benchmark")])},
        3 * bench.rounds)
    for threads, what in (1, "a recorded span, ns"), (2, "a recorded span on two threads"):
        ours = got[f"isoprof.Spans/recorded/threads:{threads}"]
        bench.compare(what, ours, "Tracy", got[f"tracy.Zones/threads:{threads}"], 1)
        bench.compare("the same", ours, "two cycle-counter reads",
                      got[f"isoprof.TwoCycleCounterReads/threads:{threads}"], 1.3)
        bench.compare_other(got, f"Spans/recorded/threads:{threads}")
    bench.compare("a disabled span, ns", got["isoprof.Spans/disabled"], "lttng-ust",
                  got["lttng.Tracepoints"], 1.5)
    bench.state("an empty call into the shared library, ns", got["isoprof.EmptyCall"])
    for name, what in (("VmTagChange", "a change of VM tag"),
                       ("UserTagChange", "a change of user tag"),
                       ("FramePushAndRestore", "a frame pushed and restored")):
        series = got[f"isoprof.{name}"]
        bench.state(f"{what}, ns", series, "under 5", series.median < 5)
    bench.state("an allocation that is not sampled, ns", got["isoprof.Allocation"])
    bench.state("its deallocation, ns", got["isoprof.Deallocation"])
    bench.state("an isolate entered and left, ns", got["isoprof.IsolateEnterAndExit"])
