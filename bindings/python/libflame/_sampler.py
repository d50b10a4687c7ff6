"""A sampling profiler for this process, on the library's method "signal"."""

from __future__ import annotations

import errno
import functools
import importlib
import inspect
import itertools
import os
import re
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast

from . import _c, _context, _emitting, _errors, _inspect, _labelling, _options, _tasks
from ._handle import Handle
from ._model import Metric, Sample
from ._stacks import THREAD_NAME, Shaper, thread_frame
from ._text import decode
from ._tree import Tree, handle_of

F = TypeVar("F", bound=Callable[..., Any])
Clock = Literal["wall", "cpu"]

# Draining needs no GIL. Shaping the samples does, and waits until they are wanted or many.
_DRAIN_SECONDS = 1
_DRAINS_BETWEEN_COUNTS = 5  # each call into C takes the GIL from the program once more
_MOST_UNSHAPED = 10_000
_HIGHEST_FREQUENCY = 100_000
_FAULTS = r"\bPython\b|gives no samples|no timer"
_TREE_DEFAULTS = {"keep": "all", "max_bytes": "256M"}

_running: set[Profiler] = set()
# Held across a fork, so that the child finds no profiler's sampler or tree half changed.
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
        self._counts_waits = clock == "wall"
        self._output = output
        self._ignored: set[int] = set()  # threads, by the system's ids
        self._sampler: Handle | None = None
        self._seen = Tree(keep="all")
        self._began_at = 0
        self._flushed_at = 0
        self._failure: Exception | None = None
        self._calls = 0
        self._calls_lock = threading.RLock()

    @property
    def tree(self) -> Tree:
        """The samples so far, with the metrics "wall" or "cpu", in nanoseconds, and "samples"."""
        self._flush()
        return self._tree

    def take(self) -> Tree:
        """Hand over the samples so far, and go on with none."""
        with _flushing:
            taken = self.tree.copy()
            self._tree.clear()
            self._began_at = self._flushed_at if self._sampler else 0
            return taken

    def start(self) -> None:
        """Start sampling, or go on after `stop`."""
        with _flushing:
            if self in _running:
                raise RuntimeError("the profiler is already running")
            _context.optional("native")
            importlib.import_module("asyncio")  # now, so that loading it is no part of the profile
            earlier = {
                thread.native_id or 0: _labelling.by_thread.get(thread.ident or 0, {})
                for thread in threading.enumerate()
            }
            self._shaper = Shaper(self._interval, self._counts_waits, self._ignored, earlier)
            self._began_at = self._began_at or time.time_ns()
            self._sampler = _new_sampler(self._interval, self._counts_waits)
            self._awaits = _tasks.Awaits(self._interval) if self._counts_waits else None
            _labelling.add_sampler(self._sampler)
            _tasks.follow(self._awaits)
            self._stopping = threading.Event()
            self._thread = threading.Thread(
                target=self._keep_draining, args=[self._stopping], name=THREAD_NAME, daemon=True
            )
            _running.add(self)
            self._thread.start()

    def stop(self) -> None:
        """Stop sampling, write the `output` if there is one, and raise what made it end early."""
        with _flushing:
            if not self._sampler:
                return
            _context.optional("native").flame_sampler_stop(self._sampler.pointer)
            self._stopping.set()
            try:
                self._flush()
                faults = _faults_of(self._sampler)
            finally:
                self._let_go()
        self._thread.join()
        failure, self._failure = self._failure, None
        if self._output:
            self._tree.save(self._output)
        for fault in faults:
            warnings.warn(fault, RuntimeWarning, stacklevel=2)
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

    def _keep_draining(self, stopping: threading.Event) -> None:
        try:
            for drains in itertools.count(1):
                if stopping.wait(_DRAIN_SECONDS):
                    return
                self._drain()
                if drains % _DRAINS_BETWEEN_COUNTS == 0 and self._unshaped() > _MOST_UNSHAPED:
                    self._flush()
        except Exception as error:
            self._failure = error

    def _unshaped(self) -> int:
        awaits = len(self._awaits.samples) if self._awaits else 0
        return awaits + handle_of(self._seen).read(_inspect.stat, _c.STAT_SAMPLES)

    def _drain(self) -> None:
        drain = _context.optional("native").flame_sampler_drain
        with _flushing:
            if sampler := self._sampler:
                work = functools.partial(_errors.call, drain, sampler.pointer)
                handle_of(self._seen).change(work)

    def _flush(self) -> None:
        with _flushing:
            if not self._sampler:
                return
            self._flushed_at = time.time_ns()
            if self._awaits:
                self._awaits.settle()
            self._drain()
            samples = list(self._shaper.shape(self._seen.kept_samples()))
            self._seen.clear()
            while self._awaits and self._awaits.samples:
                samples.append(self._awaits.samples.popleft())
            samples.sort(key=lambda sample: sample.time or 0)
            self._tree.add_many(map(_under_thread, samples) if self._by_thread else samples)
            self._tree.set_meta("start-ns", str(self._began_at))
            self._tree.set_meta("duration-ns", str(self._flushed_at - self._began_at))

    def _let_go(self) -> None:
        """The sampler is freed once no other thread is giving it labels."""
        if self._sampler:
            _labelling.remove_sampler(self._sampler)
        _tasks.unfollow(self._awaits)
        self._sampler = None
        _running.discard(self)

    def _abandon(self) -> None:
        """In a forked child the threads are gone, and the output is the parent's to write."""
        self._let_go()
        self._seen.clear()
        self._output = None
        self._calls_lock = threading.RLock()


def _new_sampler(interval: int, counts_waits: bool) -> Handle:
    native = _context.optional("native")
    frequency = min(max(round(1e9 / interval), 1), _HIGHEST_FREQUENCY)
    options = {"method": "signal", "frequency": frequency, "off_cpu": counts_waits}
    opts = _options.pack({**options, "no_inline": True})
    sampler = Handle("sampler", free=native.flame_sampler_free)
    arguments = _context.pointer, os.getpid(), opts, sampler.pointer
    _context.using(_errors.call, native.flame_sampler_new, *arguments)
    return sampler


def _faults_of(sampler: Handle) -> list[str]:
    """The remarks that bear on Python's frames. Most are about native ones."""
    remark = _context.optional("native").flame_sampler_remark
    texts = (remark(sampler.pointer, index) for index in itertools.count())
    remarks = map(decode, itertools.takewhile(bool, texts))
    return [text for text in remarks if re.search(_FAULTS, text)]


def _under_thread(sample: Sample) -> Sample:
    root = thread_frame(str((sample.labels or {})["thread"]))
    return sample._replace(stack=[root, *sample.stack])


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
