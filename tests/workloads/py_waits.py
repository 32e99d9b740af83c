"""Grows or waits in known ways: py_waits.py grow|lock|gil."""

import queue
import sys
import threading
import time
from typing import Callable, List

SIZE = 1000
lock = threading.Lock()
held: "queue.SimpleQueue[None]" = queue.SimpleQueue()
passed: "queue.SimpleQueue[None]" = queue.SimpleQueue()
kept: List[bytes] = []


def three() -> None:
    for _ in range(3000):
        kept.append(b"x" * SIZE)


def one() -> None:
    for _ in range(1000):
        kept.append(b"x" * SIZE)


def hold_lock() -> None:
    with lock:
        held.put(None)
        time.sleep(0.02)


def want_lock() -> None:
    with lock:
        pass


def hog() -> None:
    end = time.monotonic() + 1.5
    while time.monotonic() < end:
        pass


def want_gil() -> None:
    hog()


def take_turns(first: Callable[[], object], second: Callable[[], object]) -> None:
    for _ in range(80):
        first()
        second()


def hog_gil() -> None:
    hog()


def run_beside(holder: Callable[[], None], waiter: Callable[[], None]) -> None:
    threads = [
        threading.Thread(target=holder, name="holder"),
        threading.Thread(target=waiter, name="waiter"),
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def wait_and_pass() -> None:
    want_lock()
    passed.put(None)


if sys.argv[1] == "grow":
    start = time.monotonic()
    for _ in range(100):
        three()
        one()
    print("elapsed", time.monotonic() - start)
elif sys.argv[1] == "lock":
    run_beside(
        lambda: take_turns(hold_lock, passed.get),
        lambda: take_turns(held.get, wait_and_pass),
    )
else:
    run_beside(hog_gil, want_gil)
