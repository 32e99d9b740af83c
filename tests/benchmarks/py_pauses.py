"""Spins on the clock under so many different functions, and prints the percentage of its time that
it was kept from running.

  python3 py_pauses.py FRAMES SECONDS
"""

import sys
import time
from typing import Any


def spin(seconds: float) -> float:
    start = last = time.perf_counter()
    paused = 0.0
    while last - start < seconds:
        now = time.perf_counter()
        # A longer gap is another program's turn.
        if 2e-6 < now - last < 3e-3:
            paused += now - last
        last = now
    return 100 * paused / seconds


scope: dict[str, Any] = {"frame2": spin}
for depth in range(3, int(sys.argv[1]) + 1):
    exec(f"def frame{depth}(seconds): return frame{depth - 1}(seconds)", scope)
call = scope[f"frame{sys.argv[1]}"]
call(0.5)
print(call(float(sys.argv[2])), flush=True)
