"""What sampling costs the program that is sampled."""

from functools import partial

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
    got = bench.in_turns({
        "shallow": partial(pause, bench, SHALLOW, bench.isoprof(), with_perf=True),
        "deep": partial(pause, bench, 1000, bench.isoprof()),
        "fallback": partial(pause, bench, SHALLOW, bench.isoprof(backend="fallback"),
                            "empty-handler")})
    ours = got["shallow.isoprof"]
    empty = "empty BPF program"
    bench.compare("pause of a sample, 8 KB stack, µs", ours, empty, got["shallow.empty"], 1.05)
    bench.compare("the same", ours, "`perf record -g`", got["shallow.perf"], 1)
    bench.compare("the same at 1,000 frames", got["deep.isoprof"], empty, got["deep.empty"], 2)
    bench.compare("the fallback's pause, 8 KB stack", got["fallback.isoprof"], "empty handler",
                  got["fallback.empty"], 1.25)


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
    got = bench.in_turns({
        "api": partial(nanoseconds, [bench.program("api_benchmark")]),
        "tracy": partial(nanoseconds, [*confined, bench.program("tracy_benchmark")]),
        "lttng": partial(nanoseconds, [*confined, bench.program("lttng_benchmark")])},
        3 * bench.rounds)
    for threads, what in (1, "a recorded span, ns"), (2, "a recorded span on two threads"):
        ours = got[f"api.Spans/recorded/threads:{threads}"]
        bench.compare(what, ours, "Tracy", got[f"tracy.Zones/threads:{threads}"], 1)
        bench.compare("the same", ours, "two cycle-counter reads",
                      got[f"api.TwoCycleCounterReads/threads:{threads}"], 1.3)
    bench.compare("a disabled span, ns", got["api.Spans/disabled"], "lttng-ust",
                  got["lttng.Tracepoints"], 1.5)
    bench.state("an empty call into the shared library, ns", got["api.EmptyCall"])
    for name, what in (("VmTagChange", "a change of VM tag"),
                       ("UserTagChange", "a change of user tag"),
                       ("FramePushAndRestore", "a frame pushed and restored")):
        series = got[f"api.{name}"]
        bench.state(f"{what}, ns", series, "under 5", series.median < 5)
    bench.state("an allocation that is not sampled, ns", got["api.Allocation"])
    bench.state("its deallocation, ns", got["api.Deallocation"])
    bench.state("an isolate entered and left, ns", got["api.IsolateEnterAndExit"])
