"""Something for `make demo` to record: Python that calls C, on two threads.

It makes flame graphs, since libflame is one native library that is sure to be there, with symbols.
"""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable
from pathlib import Path

import libflame

SECONDS = 5
RECORDING = Path(__file__).with_name("demo.perf.txt.gz")


def invent_stack() -> list[str]:
    return [f"step_{random.randrange(depth + 1)}" for depth in range(12)]


def build_tree() -> libflame.Tree:
    tree = libflame.Tree()
    tree.add_many([(invent_stack(), 1) for _ in range(2000)])
    return tree


def compare_builds() -> None:
    libflame.diff(build_tree(), build_tree()).emit("svg")


def convert_recording() -> None:
    tree = libflame.read(RECORDING, keep="all")
    tree.emit("html")
    tree.emit("pprof")
    time.sleep(0.02)


def repeat(work: Callable[[], None]) -> None:
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        work()


if __name__ == "__main__":
    threading.Thread(target=repeat, args=[convert_recording], name="converter").start()
    repeat(compare_builds)
