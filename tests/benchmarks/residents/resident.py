"""Waits, and works for a few milliseconds for each line of its input."""

import sys


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def handle() -> list[str]:
    return sorted(str(fib(12) * key) for key in range(200))


print("ready", flush=True)
for _ in sys.stdin:
    handle()
