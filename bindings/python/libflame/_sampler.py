"""A sampling profiler for the Python code of this process."""

from __future__ import annotations

import errno
import functools
import inspect
import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast

from . import _emitting, _ticks
from ._errors import UnsupportedError
from ._model import Frame, Kind, Labels, Metric, Sample
from ._stacks import Stacks
from ._tree import Tree

F = TypeVar("F", bound=Callable[..., Any])
Clock = Literal["wall", "cpu"]

# Each call into C gives the GIL away, so another thread adds the samples, many at a time.
_FLUSH_SECONDS = 1.0
_CPU_DAMPING = 8
_THREAD_NAME = "libflame sampler"
_TREE_DEFAULTS = {"keep": "all", "max_bytes": "256M"}

_running: set[Profiler] = set()
# Held across a fork, so that the child finds no profiler's tree half changed.
_flushing = threading.RLock()


class Profiler:
    """Samples the stacks of all threads. `profile` makes one."""

    def __init__(
        self,
        interval: float,
        by_thread: bool,
        tree: Tree,
        clock: Clock = "wall",
        output: str | None = None,
    ) -> None:
        self._interval = max(1, round(interval * 1e9))
        self._by_thread = by_thread
        self._tree = tree
        self._counts_cpu = clock == "cpu"
        self._output = output
        self._ignored: set[int] = set()
        self._pending: deque[tuple[list[Frame], tuple[str, int], Labels, int, int, int]] = deque()
        self._cpu_counted: dict[int, int] = {}
        self._stacks = Stacks()
        self._threads: list[threading.Thread] = []
        self._failure: Exception | None = None
        self._calls = 0
        self._calls_lock = threading.RLock()

    @property
    def tree(self) -> Tree:
        """The samples so far, with the metrics "wall" or "cpu", in nanoseconds, and "samples"."""
        self._flush()
        return self._tree

    def start(self) -> None:
        """Start sampling, or go on after `stop`."""
        if self in _running:
            raise RuntimeError("the profiler is already running")
        if not getattr(sys, "_is_gil_enabled", lambda: True)():
            raise UnsupportedError(
                "without the GIL, other threads' stacks cannot be read safely: set PYTHON_GIL=1"
            )
        self._ticks = _ticks.Ticks(self._interval, self._counts_cpu)
        self._stopping = threading.Event()
        self._cpu_counted = {tid: _ticks.cpu_time(tid) for _, tid in _threads().values()}
        self._threads = [
            threading.Thread(target=self._run, args=[job], name=_THREAD_NAME, daemon=True)
            for job in (self._keep_flushing, self._keep_sampling)
        ]
        _running.add(self)
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Stop sampling, write the `output` if there is one, and raise what made it end early."""
        if self not in _running:
            return
        self._stopping.set()
        self._ticks.interrupt()
        for thread in self._threads:
            thread.join()
        _running.discard(self)
        self._ticks.close()
        failure, self._failure = self._failure, None
        if self._output:
            self.tree.save(self._output)
        if failure:
            raise failure

    def __enter__(self) -> Profiler:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __call__(self, function: F) -> F:
        """As a decorator, sample for as long as any call of the function lasts."""
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a generator cannot be decorated: put `with` around its loop")
        if inspect.iscoroutinefunction(function):

            async def profiled(*args: object, **kwargs: object) -> object:
                self._count_call(1)
                try:
                    return await function(*args, **kwargs)
                finally:
                    self._count_call(-1)

        else:

            def profiled(*args: object, **kwargs: object) -> object:  # type: ignore[misc]
                self._count_call(1)
                try:
                    return function(*args, **kwargs)
                finally:
                    self._count_call(-1)

        return cast(F, functools.wraps(function)(profiled))

    def _count_call(self, step: int) -> None:
        with self._calls_lock:
            if self._calls == 0:
                self.start()
            self._calls += step
            if self._calls == 0:
                self.stop()

    def _repr_html_(self) -> str | None:
        return self.tree._repr_html_()

    def _run(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:
            self._failure = error
            self._stopping.set()
        self._ticks.rest()

    def _keep_sampling(self) -> None:
        while True:
            time, count = self._ticks.wait()
            if self._stopping.is_set():
                return
            self._sample(time, count)

    def _sample(self, time: int, count: int) -> None:
        leaves, threads = sys._current_frames(), _threads()
        running = self._ticks.running()
        for ident in leaves.keys() - self._ignored - {own.ident for own in self._threads}:
            thread = threads.get(ident, (f"thread {ident}", 0))
            if thread[0] == _THREAD_NAME or (self._counts_cpu and thread[1] not in running):
                continue
            stack, labels = self._stacks.look_at(ident, leaves[ident])
            weight = count * self._interval
            if self._counts_cpu:
                weight = self._cpu_weight(thread[1], count)
            if stack and (ident in threads or not _is_started_by_threading(stack)):
                self._pending.append((stack, thread, labels, time, count, weight))
        if len(self._cpu_counted) > 2 * len(threads):
            alive = (tid for _, tid in threads.values() if tid in self._cpu_counted)
            self._cpu_counted = {tid: self._cpu_counted[tid] for tid in alive}

    def _cpu_weight(self, tid: int, count: int) -> int:
        """The time that the sample stands for, moved towards the CPU that is not yet counted.

        Giving it all of that would favour the end of each burst of work over its start.
        """
        now, elapsed = _ticks.cpu_time(tid), count * self._interval
        if tid not in self._cpu_counted:
            # Most short threads are never seen, so a new one stands for those that were missed.
            self._cpu_counted[tid] = now
            return max(now, elapsed)
        owed = now - self._cpu_counted[tid]
        weight = max(owed if count > 2 else elapsed + (owed - elapsed) // _CPU_DAMPING, 0)
        self._cpu_counted[tid] += weight
        return weight

    def _keep_flushing(self) -> None:
        while not self._stopping.wait(_FLUSH_SECONDS):
            self._flush()

    def _flush(self) -> None:
        with _flushing:
            samples = []
            for _ in range(len(self._pending)):
                stack, (name, tid), labels, time, count, weight = self._pending.popleft()
                if self._by_thread:
                    stack.append(Frame(name, kind=Kind.THREAD))
                labels = {"thread": name, "tid": tid, **labels}
                duration = count * self._interval if count > 1 else 0
                samples.append(Sample(stack, (weight, count), labels, time, duration))
            if samples:
                self._tree.add_many(samples, leaf_first=True)

    def _abandon(self) -> None:
        """In a forked child the threads are gone, and the output is the parent's to write."""
        self._ticks.rest()
        self._ticks.close()
        self._output = None
        self._calls_lock = threading.RLock()


def _threads() -> dict[int, tuple[str, int]]:
    """Each thread's name and the system's id for it. threading.enumerate() could block."""
    active: dict[int, threading.Thread] = threading._active  # type: ignore[attr-defined]
    return {ident: (thread.name, thread.native_id or 0) for ident, thread in active.copy().items()}


def _is_started_by_threading(stack: list[Frame]) -> bool:
    """Such a thread is nameless only for a moment, as it starts or ends."""
    return stack[-1].module == "threading" and stack[-1].name.endswith("_bootstrap")


def _after_fork_in_child() -> None:
    _flushing.release()
    while _running:
        _running.pop()._abandon()


os.register_at_fork(
    before=_flushing.acquire, after_in_parent=_flushing.release, after_in_child=_after_fork_in_child
)


def profile(
    interval: float = 0.005,
    *,
    by_thread: bool = True,
    clock: Clock = "wall",
    output: str | os.PathLike[str] | None = None,
    **options: object,
) -> Profiler:
    """Make a profiler, for a `with` block or as a decorator, that samples every `interval` seconds.

    The `clock` "wall" counts waiting too, and "cpu" only running. `by_thread` puts each stack below
    its thread's name. `output` is written whenever it stops. Takes the options of trees.
    """
    if callable(interval):
        raise TypeError('as a decorator it needs its brackets: @profile(output="out.html")')
    if not interval > 0:
        raise ValueError(f"the interval must be above 0 seconds, not {interval}")
    if clock not in ("wall", "cpu"):
        raise ValueError(f'the clock is "wall" or "cpu", not {clock!r}')
    path = None if output is None else os.path.abspath(output)
    if path:  # so that no run is lost to a slip in the name
        _emitting.format_for(path)
        if not os.path.isdir(os.path.dirname(path)):
            raise FileNotFoundError(errno.ENOENT, "there is no such folder", os.path.dirname(path))
    tree = Tree([Metric(clock, "nanoseconds"), "samples"], **{**_TREE_DEFAULTS, **options})
    return Profiler(interval, by_thread, tree, clock, path)
