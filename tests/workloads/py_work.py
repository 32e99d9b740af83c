# Known answers: python3 py_work.py MODE SECONDS. rb_work.rb and lua_work.lua have the first four modes too.
import asyncio
import gc
import os
import runpy
import signal
import sys
import threading
import time
import zlib

SECONDS = float(sys.argv[2])


def turns(share=1.0):
    end = time.monotonic() + SECONDS * share
    while time.monotonic() < end:
        yield


def spin(n):
    x = 1
    for _ in range(n):
        x = (x * 1664525 + 1013904223) & 0xFFFFFFFF  # hot
    return x


def heavy():
    return spin(30_000)


def light():
    return spin(10_000)


def split():
    """Prints the share of `heavy`, which is about three quarters."""
    spent = {heavy: 0, light: 0}
    for _ in turns():
        for work in spent:
            start = time.thread_time()
            work()
            spent[work] += time.thread_time() - start
    print("heavy", spent[heavy] / sum(spent.values()))


def ping(depth):
    return pong(depth - 1) if depth > 1 else bottom()


def pong(depth):
    return ping(depth - 1) if depth > 1 else bottom()


def bottom():
    for _ in turns():
        spin(10_000)
    if len(sys.argv) > 3:
        time.sleep(float(sys.argv[3]))


def deep():
    """1,000 frames of ping and pong, and then a sleep if that is given."""
    sys.setrecursionlimit(2000)
    ping(1000)


def jobs():
    """Each job dies at once, and the next gets its address. `via_N` calls only `job_N_...`."""
    vias = {}
    for kind in range(7):
        exec(f"def via_{kind}(job): return job()", vias)
    for number, _ in enumerate(turns()):
        name, scope = f"job_{number % 7}_{number % 1000:03}", {}
        exec(f"def {name}():\n  for i in range(5000): i * i", scope)
        vias[f"via_{number % 7}"](scope.pop(name))


def probe(_, frame):
    calls = []
    while frame:
        name = getattr(frame.f_code, "co_qualname", frame.f_code.co_name)
        calls.insert(0, f"{name}:{frame.f_lineno or 0}")
        frame = frame.f_back
    os.write(2, ("view " + ";".join(calls) + "\n").encode())
    end = time.thread_time() + 0.003
    while time.thread_time() < end:
        pass
    signal.setitimer(signal.ITIMER_REAL, 0.002)


def views():
    """Runs `pip list`, and often prints the interpreter's own view of the stack, from `probe`."""
    signal.signal(signal.SIGALRM, probe)
    signal.setitimer(signal.ITIMER_REAL, 0.002)
    sys.argv = ["pip", "list", "--disable-pip-version-check"]
    try:
        runpy.run_module("pip", run_name="__main__")
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)


class Mill:
    def __init__(self):
        spin(10_000)

    def grains(self):
        yield spin(10_000)

    def sacks(self):
        yield from self.grains()

    async def grind(self):
        await asyncio.sleep(0)
        spin(10_000)

    async def order(self):
        await self.grind()


def größe_計算(_):
    return spin(10_000)


def kinds():
    """A constructor, generators, coroutines, and a call from C."""
    async def main():
        for _ in turns():
            mill = Mill()
            sum(mill.sacks())
            await mill.order()
            sorted([1], key=größe_計算)
    asyncio.run(main())


def squeeze():
    data = os.urandom(1 << 18)
    for _ in turns():
        zlib.compress(data)


def compute():
    for _ in turns():
        spin(10_000)


def collect():
    kept = [[i] for i in range(200_000)]
    for _ in turns():
        gc.collect()
    return kept


def threads():
    """One thread has released the GIL, one runs Python, and one collects."""
    workers = [threading.Thread(target=work, name=f"{work.__name__}, a long name α")
               for work in (squeeze, compute, collect)]
    vars(workers[0])
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def visit(run, other):
    run(other, f"""import time
def inside():
    end = time.monotonic() + {SECONDS / 3}
    while time.monotonic() < end: sum(range(100))
inside()""")


def interpreters():
    """The main one runs for a third of the time. Another runs on the main thread, and on a second."""
    module = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
    other = module.create()
    for _ in turns(1 / 3):
        spin(10_000)
    visit(module.run_string, other)
    second = threading.Thread(target=visit, args=(module.run_string, other))
    second.start()
    second.join()


def worker():
    spin(300_000)
    os._exit(0)


def forks():
    """Brief workers, one after the other."""
    for _ in turns():
        os.waitpid(os.fork() or worker(), 0)


def still():
    compute()


globals()[sys.argv[1]]()
