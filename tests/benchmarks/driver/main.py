"""Measures isoprof beside its peers, and prints a table. scripts/bench runs it."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

import events
import exports
import growth
import interpreters
import machine
import recorder
import stress
import target
import vm_readers
from measure import Bench

GROUPS = {group.__name__.replace("_", "-"): group for group in (
    target.pauses, target.bystander, target.brief,
    target.ping_pong, target.spans,
    recorder.unwinding, recorder.replay, recorder.sqlite3, recorder.compiler, recorder.node,
    vm_readers.node_pauses, vm_readers.node_attach, vm_readers.java_pauses, vm_readers.java_attach,
    vm_readers.dart_pauses, vm_readers.dart_attach, interpreters.python_pauses,
    interpreters.ruby_pauses, interpreters.lua_pauses, interpreters.go_pauses, recorder.chromium,
    recorder.start_up, recorder.attach, stress.stress, growth.growth, machine.machine,
    machine.crowd, machine.always_on, machine.many_cores, events.page_faults, events.wakers,
    events.described_frames, exports.exports)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--check", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=5, help="of each measurement (default 5)")
    parser.add_argument("--beside", type=Path, metavar="ISOPROF",
                        help="another isoprof, such as the last release, to measure too")
    parser.add_argument("groups", nargs="*", metavar="GROUP", type=str.lower,
                        help="of " + ", ".join(GROUPS) + " (default: all)")
    arguments = parser.parse_args()
    for name in set(arguments.groups) - set(GROUPS):
        parser.error(f"there is no group '{name}'; there are: " + ", ".join(GROUPS))
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    beside = arguments.beside and arguments.beside.resolve()
    if beside and not (beside.is_file() and os.access(beside, os.X_OK)):
        parser.error(f"--beside takes the path of an isoprof, and {beside} is no program")
    if arguments.check:
        print("peers" if set(arguments.groups or GROUPS) - {"stress", "exports"} else "alone")
        return

    build, root = arguments.build.resolve(), Path(__file__).resolve().parents[3]
    # Else isoprof alone would run its commands as the caller of sudo.
    os.environ.pop("SUDO_UID", None)
    os.environ["LC_ALL"] = "C.UTF-8"
    print(f"{os.cpu_count()} {platform.machine()} CPUs, Linux {platform.release()}; "
          "medians, with the least and the most\n")
    print("| what | isoprof | beside | ratio | aim |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        bench = Bench(build, root, Path(scratch), arguments.rounds, beside)
        for name in arguments.groups or GROUPS:
            GROUPS[name](bench)
    print(f"\nAims missed: {bench.missed}")


if __name__ == "__main__":
    main()
