"""What the profiler sees of a thread: its stack, its asyncio task and the user's labels."""

from __future__ import annotations

import contextlib
import contextvars
import inspect
import os
import sys
import threading
from collections.abc import Iterator
from types import CodeType, FrameType, MappingProxyType
from typing import Any

from ._model import Frame, Kind, Labels

_MOST_PLACES = 65536
_FOLDER = os.path.dirname(__file__)
_LAUNCHERS = os.path.join(_FOLDER, "_launchers.py")
_PROFILER = {os.path.join(_FOLDER, name) for name in ("_sampler.py", "_stacks.py")}
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_CALLBACK_RUNNER = "asyncio.events", "_run"

_NO_LABELS: Labels = MappingProxyType({})
_current = contextvars.ContextVar("libflame.labels", default=_NO_LABELS)
# Another thread's context cannot be looked at, except for that of an asyncio callback.
_by_thread: dict[int, Labels] = {}


@contextlib.contextmanager
def labels(**given: str | int) -> Iterator[None]:
    """Label what the profiler samples of this thread or asyncio task, within a `with` block.

    Blocks nest, and tasks that are made within one inherit its labels.
    """
    for key, value in given.items():
        if not isinstance(value, (str, int)):
            raise TypeError(f"the label {key} takes a str or an int, not {type(value).__name__}")
    outer = _current.get()
    _set_labels({**outer, **given})
    try:
        yield
    finally:
        _set_labels(outer)


def _set_labels(current: Labels) -> None:
    _current.set(current)
    events = sys.modules.get("asyncio.events")
    if events and events._get_running_loop():
        return
    if current:
        _by_thread[threading.get_ident()] = current
    else:
        _by_thread.pop(threading.get_ident(), None)


class _Place(Frame):
    """A frame of which there is just one, and which is therefore quick to look up."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__


class Stacks:
    """Turns the interpreter's frames into ours."""

    def __init__(self) -> None:
        # Each entry holds its code, so that no other can get the same id.
        self._places: dict[tuple[int, int], tuple[Frame, bool, CodeType]] = {}

    def _learn(self, frame: FrameType) -> tuple[Frame, bool, CodeType]:
        code, module = frame.f_code, str(frame.f_globals.get("__name__", ""))
        name = getattr(code, "co_qualname", code.co_name)
        line = max(frame.f_lineno or 0, 0)
        place = _Place(name, module, code.co_filename, line, kind=Kind.INTERPRETED)
        is_own = code.co_filename in _PROFILER or code.co_filename == _LAUNCHERS
        if len(self._places) >= _MOST_PLACES:
            self._places.clear()
        known = place, is_own or (module, code.co_name) == _CALLBACK_RUNNER, code
        self._places[id(code), frame.f_lasti] = known
        return known

    def look_at(self, ident: int, leaf: FrameType | None) -> tuple[list[Frame], Labels]:
        """A thread's stack, leaf first and without the profiler's own frames, and its labels."""
        frame = leaf
        stack: list[Frame] = []
        found, known = None, self._places.get
        while frame:
            place, is_special, code = known((id(frame.f_code), frame.f_lasti)) or self._learn(frame)
            if not is_special:
                stack.append(place)
            elif code.co_filename == _LAUNCHERS:
                while stack and not stack[-1].name.startswith(("<module>", "<cell")):
                    stack.pop()
                break
            elif code.co_filename not in _PROFILER:
                stack.append(place)
                found = found or _labels_of_callback(frame.f_locals.get("self"))
            elif code.co_name != "profiled":  # the decorator's, below which the user's code runs
                stack.clear()
            frame, root = frame.f_back, code
        # The thread has run since, and a generator that is suspended has no caller.
        if leaf and not frame and root.co_flags & _RESUMABLE:
            again = sys._current_frames().get(ident)
            if again is not leaf:
                return self.look_at(ident, again)
        return stack, _by_thread.get(ident, _NO_LABELS) if found is None else found


def _labels_of_callback(handle: Any) -> Labels:
    context = getattr(handle, "_context", None) or {}
    found: Labels = context.get(_current, _NO_LABELS)
    task = getattr(getattr(handle, "_callback", None), "__self__", None)
    is_task = isinstance(task, sys.modules["asyncio"].Task)
    return {"task": task.get_name(), **found} if task and is_task else found
