"""Usage: runner_test.py RUNNER FAILING_TESTS. Gives the runner each test of failing_tests.cc."""
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUNNER, PROGRAM = sys.argv[1:]

# For each test: whether it passes in the end, and how often it runs.
EXPECTED = {
    "Passes": (True, 1),
    "Skips": (True, 1),
    "MissesOnce": (True, 2),
    "HasAChildThatMayCrash": (True, 1),
    "MissesAlways": (False, 3),
    "FailsOnce": (False, 1),
    "MissesAndThenFails": (False, 2),
    "MissesAndFails": (False, 1),
    "MissesAndThrows": (False, 1),
    "MissesAndCrashes": (False, 1),
    "MissesAndHangs": (False, 1),
    "MissesAndFailsAtExit": (False, 1),
    "HasAChildThatReports": (False, 1),
    "HasAChildThatCrashes": (False, 1),
    "MissesAndHasAChildThatCrashesUnwatched": (False, 1),
}


class Runner(unittest.TestCase):
    def check(self, names: list[str], passes: bool, more: str = "") -> None:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "CTestTestfile.cmake").write_text(more + "".join(
                f'add_test(Made.{test} "{PROGRAM}" --gtest_filter=Made.{test})\n'
                f'set_tests_properties(Made.{test} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED'
                f' TIMEOUT {3 if "Hangs" in test else 60})\n' for test in names))
            run = subprocess.run([RUNNER, name, "--log", folder / "log"], text=True,
                                 stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            self.assertEqual(run.returncode, 0 if passes else 1, run.stdout)
            log = (folder / "log").read_text()
            self.assertTrue(run.stdout.endswith(log), run.stdout)
            for test in names:
                passed, runs = EXPECTED[test]
                self.assertEqual(len((folder / test).read_text()), runs, test)
                self.assertEqual(log.count(f": Made.{test} (failing_tests.cc:"), runs - 1, log)
                self.assertEqual(f": Made.{test}\n" not in log, passed, log)

    def test_a_run_passes_after_a_statistical_miss(self) -> None:
        self.check([name for name, (passes, _) in EXPECTED.items() if passes], True)

    def test_every_other_failure_is_final(self) -> None:
        self.check(list(EXPECTED), False)

    def test_a_retry_does_not_hide_a_missing_program(self) -> None:
        self.check(["MissesOnce"], False, "add_test(Missing ./missing)\n")

    def test_a_run_of_no_tests_fails(self) -> None:
        self.check([], False)
        self.check(["Passes"], False, f'add_test(Typo "{PROGRAM}" --gtest_filter=Made.Typo)\n')


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
