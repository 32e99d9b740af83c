#!/usr/bin/env python3
"""Runs CTest, and runs a test again only if all its failures were labelled statistical.

Such a test exits with 75 (see tests/support/main.cc), and gets three runs in all. Any other
failure, in any of those runs, is final. Options that are not listed here go to CTest.
"""
import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ONLY_STATISTICAL_FAILURES = "75"
RUNS = 3


@dataclass
class Failure:
    name: str
    statistical: bool
    places: str  # the file and line of each expectation that failed
    cause: str = ""  # the first lines of the first failure


def read_failure(test: ElementTree.Element) -> Failure:
    def measured(name: str) -> str:
        return test.findtext(f"Results/NamedMeasurement[@name='{name}']/Value", "")

    output = test.findtext("Results/Measurement/Value", "")
    places = re.findall(r"([\w.]+:\d+): (?:Failure|error)", output)
    cause = re.search(r"^.*: (?:Failure|error).*\n(?:.*\n){0,6}", output, re.M)
    return Failure(
        test.findtext("Name", ""),
        measured("Exit Code") == "Failed" and measured("Exit Value") == ONLY_STATISTICAL_FAILURES,
        ", ".join(dict.fromkeys(places)),
        cause[0] if cause else "")


def run_ctest(folder: Path, options: list[str]) -> list[Failure]:
    # Only the report of a dashboard's test step holds the exit codes.
    for stale in folder.glob("Testing/*/Test.xml"):
        stale.unlink()
    (folder / "DartConfiguration.tcl").write_text(f"BuildDirectory: {folder}\n")
    code = subprocess.call(["ctest", "-T", "Test", "--no-compress-output", "--output-on-failure",
                            "--no-tests=error", *options], cwd=folder)
    if code == 0:
        return []
    failures = [read_failure(test) for report in folder.glob("Testing/*/Test.xml")
                for test in ElementTree.parse(report).iterfind("Testing/Test")
                if test.get("Status") != "passed" and not was_skipped(test)]
    return failures or [Failure(f"CTest itself, with exit code {code}", False, "")]


def was_skipped(test: ElementTree.Element) -> bool:
    status = test.findtext("Results/NamedMeasurement[@name='Completion Status']/Value", "")
    return status.startswith("SKIP_") or status == "Disabled"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path, help="the build folder")
    parser.add_argument("--log", type=Path, help="add each retry and failure to this file too")
    arguments, options = parser.parse_known_args()
    folder = arguments.folder.resolve()

    lines = []
    failed = False
    for first in run_ctest(folder, options):
        left = [first]
        for _ in range(RUNS - 1):
            if not (left and left[0].statistical):
                break
            lines.append(f"retried in {folder.name}: {first.name} ({left[0].places})")
            left = run_ctest(folder, [*options, "--tests-regex", f"^{re.escape(first.name)}$"])
        if left:
            lines.append(f"FAILED in {folder.name}: {first.name}")
            lines += [f"    {line[:200]}" for line in left[0].cause.splitlines()]
            failed = True

    text = "".join(f"{line}\n" for line in lines)
    print(text, end="")
    if arguments.log:
        with arguments.log.open("a") as log:
            log.write(text)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
