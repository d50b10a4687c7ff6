"""Stacks of every shape, a moment of each. The argument is python_callback.c, built."""

import asyncio
import ctypes
import gc
import os
import sys
import threading
import time

library = ctypes.CDLL(sys.argv[1])
Callback = ctypes.CFUNCTYPE(None)
MOMENT = 0.05


def repeat(work, moments=1):
    end = time.thread_time() + moments * MOMENT
    while time.thread_time() < end:
        work()


def count():
    for _ in range(20000): pass  # noqa: E701  # fmt: skip


def spin():
    repeat(count)


def inner_callback():
    repeat(library.grind)


def outer_callback():
    library.relay(Callback(inner_callback))


def calls_back():
    library.relay(Callback(outer_callback))


def calls_from_far():
    library.relay_from_far(Callback(outer_callback))


def calls_on_thread():
    library.relay_on_thread(Callback(inner_callback))


def produce():
    yield spin()


def pass_on():
    yield from produce()


def generates():
    list(pass_on())


async def fetch():
    await asyncio.sleep(0)
    spin()


async def handle():
    await fetch()


def awaits():
    asyncio.run(handle())


def recurses(depth=600):
    return recurses(depth - 1) if depth else spin()


class Größe:
    def __init__(self, work):
        work()

    def 計算(self):
        spin()


def constructs():
    for work in [int] * 100 + [spin]:
        made = Größe(work)
    made.計算()


def sorts():
    numbers = [n * 7919 % 10007 for n in range(10000)]
    repeat(lambda: sorted(numbers), moments=6)


def collects():
    repeat(gc.collect, moments=6)


def reuses_code():
    """Each function is freed before the next is made, and calls only the one of its number."""
    for n in range(300):
        names = {"work": (even, odd)[n % 2], "__name__": f"module{n % 2}"}
        exec(compile("\n" * (n % 2) + f"def made{n % 2}(): work()", f"file{n % 2}", "exec"), names)
        names[f"made{n % 2}"]()
        names.clear()


def even():
    count()


def odd():
    count()


def enters_interpreter():
    source = """
import time
def guest():
    end = time.thread_time() + 0.05
    while time.thread_time() < end:
        sum(range(1000))
guest()
"""
    module = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
    interpreter = module.create()
    module.run_string(interpreter, source)
    module.destroy(interpreter)


def renames():
    spin()
    threading.current_thread().name = "renamed"
    spin()


def starts_threads():
    plain = threading.Thread(target=spin, name="a wörker with a long name")
    with_dict = threading.Thread(target=renames, name="first")
    vars(with_dict)["extra"] = 1
    for thread in (plain, with_dict):
        thread.start()
    for thread in (plain, with_dict):
        thread.join()


def in_child():
    spin()


def forks():
    if os.fork() == 0:
        in_child()
        os._exit(0)
    os.wait()


if __name__ == "__main__":
    shapes = [forks, calls_back, calls_from_far, calls_on_thread, generates, awaits, recurses]
    shapes += [constructs, sorts, collects, reuses_code, starts_threads, enters_interpreter]
    for shape in shapes:
        shape()
