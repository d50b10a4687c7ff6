"""From what the sampler saw to what the profiler shows: without its own frames and threads."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _labelling
from ._model import Frame, Kind, Labels, Sample

THREAD_NAME = "libflame sampler"

_OWN_THREADS = THREAD_NAME, "flame-sampler"
_FOLDER = os.path.dirname(__file__)
_LAUNCHERS = os.path.join(_FOLDER, "_launchers.py")
_PROFILER = {
    os.path.join(_FOLDER, f"_{name}.py") for name in ("sampler", "labelling", "tasks", "children")
}
# The label "state" says as much.
_STATE_FRAMES = "[run queue]", "[off-cpu]", "[disk]"


class Place(Frame):
    """A frame of which there is just one, and which is therefore quick to look up."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__


@functools.lru_cache(maxsize=65536)
def _place(frame: Frame) -> Frame:
    return Place(**vars(frame))


@functools.lru_cache(maxsize=4096)
def thread_frame(name: str) -> Frame:
    return Place(name, kind=Kind.THREAD)


def _users_part(seen: Sequence[Frame]) -> list[Frame]:
    """Root first. The profiler's own time goes to the code that called it."""
    stack: list[Frame] = []
    for frame in reversed(seen):
        if frame.file == _LAUNCHERS:
            while stack and not stack[-1].name.startswith(("<module>", "<cell")):
                stack.pop()
            break
        if frame.file not in _PROFILER:
            stack += [] if frame.name in _STATE_FRAMES else [frame]
        elif not frame.name.endswith("profiled"):  # a wrapper, below which the user's code runs
            stack.clear()
    return [_place(frame) for frame in reversed(stack)]


def _is_starting(stack: list[Frame]) -> bool:
    is_threadings = stack[0].module == "threading" and stack[0].name.endswith("_bootstrap")
    return is_threadings and not any(frame.name.endswith("run") for frame in stack)


@dataclass
class Shaper:
    """Makes samples of a time and a count from those of one sampler."""

    interval: int
    counts_waits: bool
    ignored: set[int]
    earlier_labels: dict[int, Labels]  # of threads, until they tell the sampler of a change
    _uncounted: int = field(default=0, init=False)

    def shape(self, seen: Iterable[Sample]) -> Iterator[Sample]:
        samples: list[Any] = list(seen)
        # A thread has no name in Python for a moment as it starts and ends.
        names = {
            int(labels["tid"]): labels["thread"]
            for _, _, labels, *_ in samples
            if labels.get("thread") != labels.get("process")
        }
        stacks: dict[int, tuple[list[Frame], bool]] = {}
        label_sets: dict[int, dict[str, Any]] = {}
        for frames, weights, labels, time, duration in samples:
            if id(frames) not in stacks:
                is_python = any(frame.kind == Kind.INTERPRETED for frame in frames)
                stacks[id(frames)] = _users_part(frames[1:]), is_python
            if id(labels) not in label_sets:
                label_sets[id(labels)] = self._labels(labels, names)
            (stack, is_python), found = stacks[id(frames)], label_sets[id(labels)]
            has_own_name = labels.get("thread") != labels.get("process")
            if stack and self._is_wanted(found, stack, is_python, has_own_name):
                yield Sample(stack, self._weigh(weights), found, time, duration)

    def _labels(self, seen: Any, names: dict[int, str]) -> dict[str, Any]:
        pid, tid = int(seen.get("pid", 0)), int(seen.get("tid", 0))
        own = {key: seen[key] for key in ("state", "gil") if key in seen}
        own.update(thread=seen.get("thread", "[other]"), pid=pid, tid=tid)
        if own["thread"] == seen.get("process"):
            own["thread"] = names.get(tid, "MainThread" if tid == pid else f"thread {tid}")
        text = seen.get(_labelling.KEY)
        users = _labelling.unpack(text) if text else self.earlier_labels.get(tid, {})
        return {**own, **users}

    def _is_wanted(
        self, found: dict[str, Any], stack: list[Frame], is_python: bool, has_own_name: bool
    ) -> bool:
        if found["thread"] in _OWN_THREADS or found["tid"] in self.ignored:
            return False
        if found["thread"] == f"thread {found['tid']}" and _is_starting(stack):
            return False
        # By the wall clock, a library's own threads count only for their work. Time that belongs
        # to no known thread would make the main thread's more than has passed.
        is_unowned = stack[-1].kind == Kind.LOST and not has_own_name
        works = found.get("state") == "running" and not is_unowned
        return is_python or works or not self.counts_waits

    def _weigh(self, weights: Sequence[int]) -> tuple[int, int]:
        """The sampler counts no samples for a wait, so by the wall clock the time gives them."""
        if not self.counts_waits:
            return weights[0], weights[1]
        count, self._uncounted = divmod(self._uncounted + weights[0], self.interval)
        return weights[0], count
