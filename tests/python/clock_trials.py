"""Programs that time their own parts, for any Python: clock_trials.py TRIAL [MILLISECONDS]

It prints, for each part, its share by the clock and its share by the profiler, as JSON.
"""

import asyncio
import itertools
import json
import os
import random
import sys
import threading
import time
from collections import Counter

import libflame

INTERVAL = 0.001  # though running code is sampled only at the kernel's ticks
BURST = 3  # calls of `large`, which make about 1 ms of work between sleeps


class Stopwatch:
    def __init__(self, seconds, clock=time.perf_counter):
        self.spent, self.seconds, self.clock = Counter(), seconds, clock

    def take_turns(self, *parts):
        end = time.monotonic() + self.seconds
        while time.monotonic() < end:
            for part, repeats in itertools.groupby(parts):
                start = self.clock()
                for _ in repeats:
                    part()
                self.spent[part.__name__] += self.clock() - start


def multiply(count=20_000):
    product = 0
    for number in range(count):
        product = number * number
    return product


def small():
    multiply(6_000)


def large():
    multiply(20_000)


def stat():
    os.stat(".")


def nap():
    """At a fixed length, some processors make the loop keep step with the kernel's ticks."""
    time.sleep(random.uniform(0.0005, 0.0015))


def keep_the_gil():
    sum(range(400_000))


def pure_python(watch):
    watch.take_turns(small, large)


def frequent_releases(watch):
    watch.take_turns(large, stat)


def long_c_calls(watch):
    watch.take_turns(large, keep_the_gil)


def numpy_sorts(watch):
    import numpy

    values = numpy.array([random.random() for _ in range(100_000)])

    def sort():
        numpy.sort(values)

    watch.take_turns(large, sort)


def another_thread(watch):
    thread = threading.Thread(target=watch.take_turns, args=[*BURST * [large, stat], nap])
    thread.start()
    thread.join()


def two_busy_threads(watch):
    watch.seconds *= 2  # most samples find the thread waiting where the last one did
    end = time.monotonic() + watch.seconds

    def rival():
        while time.monotonic() < end:
            multiply()

    thread = threading.Thread(target=rival)
    thread.start()
    watch.take_turns(small, large)
    thread.join()


def cpu_among_idlers(watch):
    done, watch.clock = threading.Event(), time.thread_time
    idlers = [threading.Thread(target=done.wait) for _ in range(8)]
    for thread in idlers:
        thread.start()
    watch.take_turns(*BURST * [small], nap, *BURST * [large])
    done.set()


def cpu_in_bursts_of_two_ticks(watch):
    def work_for(seconds):
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            continue

    def early():
        work_for(0.006)

    def late():
        work_for(0.0018)

    watch.clock = time.thread_time
    watch.take_turns(early, late, nap)


def tasks(watch):
    async def serve(part):
        end = time.monotonic() + watch.seconds
        with libflame.labels(part=part.__name__):
            while time.monotonic() < end:
                start = time.perf_counter()
                for _ in range(4):
                    part()
                watch.spent[part.__name__] += time.perf_counter() - start
                await asyncio.sleep(0)

    async def main():
        await asyncio.gather(serve(small), serve(large))

    asyncio.run(main())


def main(trial, milliseconds="12000"):
    watch = Stopwatch(int(milliseconds) / 1000)
    with libflame.profile(INTERVAL, clock="cpu" if "cpu" in trial else "wall") as profiler:
        globals()[trial](watch)
    tree = profiler.tree
    seen = {name: tree.focus(rf"\b{name}$").total for name in watch.spent}
    if trial == "tasks":
        seen = tree.focus("^multiply$").labels["part"]
    whole = tree.total if "cpu" in trial else sum(seen.values())
    by_clock = sum(watch.spent.values())
    shares = {name: (spent / by_clock, seen[name] / whole) for name, spent in watch.spent.items()}
    files = sorted({os.path.dirname(node.frame.file) for node in tree.nodes() if node.frame})
    print(json.dumps({"shares": shares, "total": whole / 1e9 / by_clock, "folders": files}))


if __name__ == "__main__":
    main(*sys.argv[1:])
