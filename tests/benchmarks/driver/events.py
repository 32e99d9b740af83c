"""What it costs to ask why a program grows or waits, and for a VM to describe its frames."""

from functools import partial
from pathlib import Path

from measure import Bench, Command, Figures, output, printed, spent_by_recorder
from target import WARM_UP


def last_printed(command: Command) -> Figures:
    """The program's own elapsed time, among the lines of its profiler."""
    lines = output(["sh", "-c", '"$@" 2>errors', "sh", *command]).splitlines()
    return {"": next(float(line.split()[1]) for line in lines if line.startswith("elapsed "))}


def page_faults(bench: Bench) -> None:
    workloads = bench.root / "tests/workloads"
    programs: dict[str, Command] = {
        "C": [bench.program("growth_program"), "split"],
        "Python": ["/usr/bin/python3", workloads / "py_waits.py", "grow"],
        "Node": ["node", workloads / "node_growth.js"]}
    recorders: dict[str, Command] = {
        "alone": [], "isoprof": bench.isoprof("-e", "page-faults"),
        "heaptrack": ["heaptrack", "-o", "heap"]}
    for name, program in programs.items():
        got = bench.in_turns({key: partial(last_printed, [*recorder, *program])
                              for key, recorder in recorders.items()}, 3 * bench.rounds)
        bench.compare(f"{name} touching 400 MB, s", got["isoprof"], "no profiler", got["alone"],
                      1.05)
        bench.compare("the same", got["isoprof"], "heaptrack", got["heaptrack"], None)


def wakers(bench: Bench) -> None:
    recorders = {"with": bench.isoprof("--mode", "wall"),
                 "without": bench.isoprof("--mode", "wall", "--no-wakers")}
    target: Command = [bench.program("ping_pong_program"), 20_000, WARM_UP]
    got = bench.in_turns({name: partial(printed, [*recorder, *target])
                          for name, recorder in recorders.items()}, 2 * bench.rounds + 1)
    bench.compare("pipe round trip in wall mode, µs", got["with"], "`--no-wakers`", got["without"],
                  None)
    got = bench.in_turns({name: partial(spent_by_recorder, recorder, target)
                          for name, recorder in recorders.items()})
    bench.compare("the recorder's CPU meanwhile, s", got["with.cpu"], "`--no-wakers`",
                  got["without.cpu"], None)


def instructions(command: Command) -> Figures:
    """In millions. Two programs lay out the same code differently, which moves times by some 5%."""
    output(["valgrind", "-q", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes",
            "--cachegrind-out-file=counts", "--log-file=errors", *command])
    return {"": int(Path("counts").read_text().split()[-1]) / 1e6}


def described_frames(bench: Bench) -> None:
    script = bench.root / "tests/benchmarks/lua_calls.lua"
    for work in "calls", "fibers":
        host: Command = ["env", f"WORK={work}", bench.program("lua_host"), script]
        commands: dict[str, Command] = {
            "bare": ["env", f"WORK={work}", "lua5.4", script], "idle": host,
            "recorded": [*bench.isoprof(), *host]}
        got = bench.in_turns(
            {name: partial(printed, command) for name, command in commands.items()},
            3 * bench.rounds)
        bench.compare(f"Lua's {work} with described frames, ms", got["idle"], "`lua5.4`",
                      got["bare"], 1.01)
        bench.compare("the same while recorded, with lines", got["recorded"], "`lua5.4`",
                      got["bare"], None)
        got = bench.in_turns({name: partial(instructions, commands[name])
                              for name in ("idle", "bare")}, 1)
        bench.compare("the same unrecorded, in millions of instructions", got["idle"], "`lua5.4`",
                      got["bare"], 1.01)
