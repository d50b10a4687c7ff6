"""Following asyncio's tasks: whose turn it is on a thread, and how long each one awaits.

asyncio has no hook for that, so two of its methods are wrapped while a profiler runs.
"""

from __future__ import annotations

import functools
import os
import random
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from types import CodeType
from typing import Any

from . import _labelling
from ._model import Frame, Kind, Labels, Sample
from ._stacks import Place

_AWAIT = Place("[await]")


class Awaits:
    """The time that tasks are suspended, as samples by the wall clock."""

    def __init__(self, interval: int) -> None:
        self.samples: deque[Sample] = deque()
        self._interval = interval
        self._random = random.Random().random
        self._settled_at = time.monotonic_ns()
        self._to_epoch = time.time_ns() - self._settled_at

    def count(self, task: Any, found: Labels, thread: threading.Thread, now: int) -> None:
        """Add the wait of a task that is still where it stopped."""
        since = max(_suspended_at.get(task, 0), self._settled_at)
        length = now - since
        # Most short waits are passed over, and the others stand for them.
        if length < self._interval * self._random():
            return
        stack = _stack_of(task.get_coro())
        if stack:
            weight = max(length, self._interval)
            ids = {"pid": os.getpid(), "tid": thread.native_id or 0}
            weights = weight, round(weight / self._interval)
            labels: Labels = {"thread": thread.name, **ids, "state": "await", **found}
            self.samples.append(Sample(stack, weights, labels, since + self._to_epoch, length))

    def settle(self) -> None:
        """Add the waits that go on."""
        import asyncio

        now = time.monotonic_ns()
        for loop, thread in list(_threads_of_loops.items()):
            for task in asyncio.all_tasks(loop) if loop.is_running() else ():
                found = _labelling.with_task(_labels_of.get(task, {}), task)
                self.count(task, found, thread, now)
        self._settled_at = now


_counters: tuple[Awaits, ...] = ()
_suspended_at: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
_labels_of: weakref.WeakKeyDictionary[Any, Labels] = weakref.WeakKeyDictionary()
_threads_of_loops: weakref.WeakKeyDictionary[Any, threading.Thread] = weakref.WeakKeyDictionary()
_wrapped: list[tuple[type, str, Any, Any]] = []

os.register_at_fork(after_in_child=_threads_of_loops.clear)  # their tasks are the parent's


@functools.lru_cache(maxsize=4096)
def _place(code: CodeType, file: str, module: str, line: int) -> Frame:
    name = getattr(code, "co_qualname", code.co_name)
    return Place(name, module, file, line, kind=Kind.INTERPRETED)


def _stack_of(awaited: Any) -> list[Frame]:
    """Root first. It is empty for a coroutine that runs, has ended or has not begun."""
    stack: list[Frame] = []
    if getattr(awaited, "cr_running", True) or awaited.cr_await is None:
        return stack
    while frame := getattr(awaited, "cr_frame", None) or getattr(awaited, "gi_frame", None):
        code, module = frame.f_code, str(frame.f_globals.get("__name__", ""))
        stack.append(_place(code, code.co_filename, module, frame.f_lineno or 0))
        awaited = getattr(awaited, "cr_await", None) or getattr(awaited, "gi_yieldfrom", None)
    return [*stack, _AWAIT]


def _note_loop(loop: Any) -> threading.Thread:
    thread = threading.current_thread()
    if _threads_of_loops.get(loop) is not thread:
        _threads_of_loops[loop] = thread
    return thread


def _begin_turn(handle: Any, task: Any) -> None:
    found = _labelling.with_task(handle._context.get(_labelling.current, {}), task)
    _labelling.tell(_labelling.pack(found))
    if task and _counters:
        thread, now = _note_loop(handle._loop), time.monotonic_ns()
        for counter in _counters:
            counter.count(task, found, thread, now)


def _end_turn(context: Any, task: Any) -> None:
    if task and _counters:
        _suspended_at[task] = time.monotonic_ns()
        _labels_of[task] = context.get(_labelling.current, {})
    _labelling.tell(_labelling.pack(_labelling.current.get()))


def _wrap_run(run: Callable[[Any], None]) -> Callable[[Any], None]:
    from asyncio import Task

    def profiled(handle: Any) -> None:
        owner = getattr(handle._callback, "__self__", None)
        task = owner if isinstance(owner, Task) else None
        _begin_turn(handle, task)
        try:
            run(handle)
        finally:
            _end_turn(handle._context, task)

    return profiled


def _wrap_executor(submit: Callable[..., Any]) -> Callable[..., Any]:
    from asyncio import current_task

    def labelling(loop: Any, executor: Any, func: Any, *args: Any) -> Any:
        if executor is not None:  # it may pickle the function
            return submit(loop, executor, func, *args)
        task = current_task(loop)
        found: dict[str, Any] = dict(_labelling.with_task(_labelling.current.get(), task))

        def profiled() -> Any:
            with _labelling.labels(**found):
                return func(*args)

        return submit(loop, None, profiled)

    return labelling


def follow(counter: Awaits | None) -> None:
    global _counters
    import asyncio

    _counters += (counter,) if counter else ()
    wrappers: list[tuple[type, str, Any]] = [
        (asyncio.Handle, "_run", _wrap_run),
        (asyncio.BaseEventLoop, "run_in_executor", _wrap_executor),
    ]
    for owner, name, wrap in [] if _wrapped else wrappers:
        plain = getattr(owner, name)
        setattr(owner, name, wrap(plain))
        _wrapped.append((owner, name, plain, getattr(owner, name)))
    loop = _labelling.running_loop()
    if isinstance(loop, asyncio.BaseEventLoop):  # the turn that is under way began unseen
        _note_loop(loop)
        task = asyncio.current_task(loop)
        loop.call_soon(_end_unseen_turn, task)


def _end_unseen_turn(task: Any) -> None:
    if task:
        _suspended_at[task] = time.monotonic_ns()
        _labels_of[task] = _labelling.current.get()


def unfollow(counter: Awaits | None) -> None:
    global _counters
    _counters = tuple(other for other in _counters if other is not counter)
    while _wrapped and not _labelling.samplers:
        owner, name, plain, ours = _wrapped.pop()
        if getattr(owner, name) is ours:  # else another tool has wrapped ours
            setattr(owner, name, plain)
