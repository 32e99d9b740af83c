"""Fails if folders of the product include each other in a cycle, and names one."""

import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    # By the folder itself, and by the one at the top that holds it.
    graphs: tuple[dict[str, set[str]], dict[str, set[str]]] = {}, {}
    for source in (path for top in ("bpf", "compat", "userspace")
                   for path in (ROOT / top).rglob("*") if path.suffix in (".h", ".c", ".cc")):
        user = str(source.parent.relative_to(ROOT)).removeprefix("userspace/")
        for used in re.findall(r'^#include "(.+)/[^/]+"', source.read_text(), re.MULTILINE):
            for graph, (a, b) in zip(graphs, [(user, used),
                                              (user.split("/")[0], used.split("/")[0])]):
                if a != b:
                    graph.setdefault(a, set()).add(b)
    for graph in graphs:
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            sys.exit("folders include each other: " + " <- ".join(error.args[1]))


if __name__ == "__main__":
    main()
