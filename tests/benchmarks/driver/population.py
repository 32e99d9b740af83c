"""A machine in a pid namespace: processes of many runtimes that wait for work, and a build."""

import itertools
import os
import random
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import Bench, Command, words


def commands(bench: Bench, counts: dict[str, int]) -> list[Command]:
    folder = bench.root / "tests/benchmarks/residents"
    subprocess.run(["javac", "-d", ".", folder / "Resident.java"], check=True)
    kinds: dict[str, Command] = {
        "python": ["python3", folder / "resident.py"],
        "ruby": ["ruby", "--disable-gems", folder / "resident.rb"],
        "lua": ["lua5.4", folder / "resident.lua"],
        "node": ["node", folder / "resident.js"],
        "java": ["java", "-Xmx32m", "Resident"],
        "native": ["sh", "-c", "echo ready; exec cat >/dev/null"]}
    return [kinds[kind] for kind, count in counts.items() for _ in range(count)]


@contextmanager
def residents(bench: Bench, counts: dict[str, int]) -> Iterator[list[int]]:
    """Gives the input of each. They end when that is closed."""
    processes = []
    for command in commands(bench, counts):
        process = subprocess.Popen(words(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert process.stdout
        process.stdout.readline()
        process.stdout.close()
        processes.append(process)
    try:
        yield [process.stdin.fileno() for process in processes if process.stdin]
    finally:
        for process in processes:
            process.kill()
            with process:
                pass


@contextmanager
def requests(inputs: list[int], a_second: float) -> Iterator[None]:
    """They go to each resident in turn."""
    is_over = threading.Event()

    def send() -> None:
        for each in itertools.cycle(random.sample(inputs, len(inputs))):
            if is_over.wait(1 / a_second):
                return
            os.write(each, b"\n")

    thread = threading.Thread(target=send)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


@contextmanager
def build(bench: Bench) -> Iterator[None]:
    """Compiles and links the test programs on two cores, again and again."""
    sources = " ".join(str(path) for path in sorted((bench.root / "tests/programs").glob("*.c*")))
    Path("Makefile").write_text(
        f"all: $(addsuffix .out,{sources})\n"
        f"%.c.out: ; cc -O2 -g -w -DFRAME_REGISTER='\"rbp\"' $*.c -o $(notdir $@)\n"
        f"%.cc.out: ; c++ -O2 -g -w $*.cc -o $(notdir $@)\n")
    with subprocess.Popen(["sh", "-c", "while :; do make -skj2; done"], start_new_session=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def cpu_of(pid: int) -> float:
    """In seconds, of the threads that it has now."""
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def cpu_of_all(but: int) -> float:
    """With the children that they have waited for. It is exact to a few hundredths of a second."""
    seconds = 0.0
    for pid in pids():
        try:
            fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
            own = cpu_of(pid)
        except OSError:
            continue
        if pid != but:
            seconds += own + (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return seconds
