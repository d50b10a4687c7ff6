"""A sampling profiler for the Python code of this process."""

from __future__ import annotations

import functools
import sys
import threading
import time
from types import FrameType

from ._model import Frame, Kind, Metric
from ._tree import Tree

# Each call into C gives the GIL away, so samples are added many at a time.
_BATCH = 500


class Profiler:
    """Samples the stacks of all threads, running or waiting. `profile` makes one."""

    def __init__(self, interval: float, by_thread: bool, tree: Tree) -> None:
        self._interval = interval
        self._by_thread = by_thread
        self._tree = tree
        self._pending: list[tuple[list[Frame], tuple[int, int]]] = []
        self._lock = threading.RLock()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._failure: Exception | None = None
        self._frame = functools.lru_cache(maxsize=65536)(Frame)

    @property
    def tree(self) -> Tree:
        """The samples so far, with the metrics "wall", in nanoseconds, and "samples"."""
        self._flush()
        return self._tree

    def start(self) -> None:
        """Start sampling, or go on after `stop`."""
        if self._thread:
            raise RuntimeError("the profiler is already running")
        self._stopping.clear()
        self._thread = threading.Thread(
            target=self._run, args=(time.monotonic_ns(),), name="libflame sampler", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        """Stop sampling, and raise whatever made it end early."""
        self._stopping.set()
        if self._thread:
            self._thread.join()
        failure, self._thread, self._failure = self._failure, None, None
        if failure:
            raise failure

    def __enter__(self) -> Profiler:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _repr_html_(self) -> str | None:
        return self.tree._repr_html_()

    def _run(self, last: int) -> None:
        try:
            while not self._stopping.wait(self._interval):
                # Waiting for the GIL makes samples late, so each weighs the time since the last.
                now = time.monotonic_ns()
                self._sample(now - last)
                last = now
        except Exception as error:
            self._failure = error

    def _sample(self, elapsed: int) -> None:
        leaves = sys._current_frames()
        del leaves[threading.get_ident()]
        names = {thread.ident: thread.name for thread in threading.enumerate()}
        with self._lock:
            for ident, leaf in leaves.items():
                stack = self._stack(leaf)
                if self._by_thread:
                    stack.append(self._frame(names.get(ident, f"thread {ident}"), kind=Kind.THREAD))
                self._pending.append((stack, (elapsed, 1)))
            if len(self._pending) >= _BATCH:
                self._flush()

    def _flush(self) -> None:
        with self._lock:
            batch, self._pending = self._pending, []
            if batch:
                self._tree.add_many(batch, leaf_first=True)

    def _stack(self, frame: FrameType | None) -> list[Frame]:
        stack = []
        while frame:
            code = frame.f_code
            name = getattr(code, "co_qualname", code.co_name)
            module = str(frame.f_globals.get("__name__", ""))
            line = max(frame.f_lineno or 0, 0)
            stack.append(self._frame(name, module, code.co_filename, line, kind=Kind.INTERPRETED))
            frame = frame.f_back
        return stack


def profile(interval: float = 0.005, *, by_thread: bool = True, **options: object) -> Profiler:
    """Make a profiler, for a `with` block, that samples every `interval` seconds.

    `by_thread` puts each stack below its thread's name. Takes the options of trees.
    """
    if not interval > 0:
        raise ValueError(f"the interval must be above 0 seconds, not {interval}")
    return Profiler(
        interval, by_thread, Tree([Metric("wall", "nanoseconds"), "samples"], **options)
    )
