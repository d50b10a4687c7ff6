"""The user's labels, and telling the running samplers which ones each thread has.

They travel to C as the text of one label, so that a change costs one call and has no limits.
"""

from __future__ import annotations

import contextlib
import contextvars
import ctypes
import functools
import json
import sys
import threading
from collections.abc import Iterator
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from . import _c, _library
from ._model import Labels
from ._text import to_str

if TYPE_CHECKING:
    from ._handle import Handle

KEY = "libflame"
_LONGEST_TEXT = 1000
_NO_LABELS: Labels = MappingProxyType({})

current = contextvars.ContextVar("libflame.labels", default=_NO_LABELS)
# For a profiler that starts meanwhile, since another thread's context cannot be looked at.
by_thread: dict[int, Labels] = {}
# It is replaced, never changed, so a thread that is telling a sampler also keeps it alive.
samplers: tuple[Handle, ...] = ()
_long_texts: dict[str, str] = {}


@contextlib.contextmanager
def labels(**given: str | int) -> Iterator[None]:
    """Label what the profiler samples of this thread or asyncio task, within a `with` block.

    Blocks nest, and tasks that are made within one inherit its labels.
    """
    for key, value in given.items():
        if not isinstance(value, (str, int)):
            raise TypeError(f"the label {key} takes a str or an int, not {type(value).__name__}")
    outer = current.get()
    _change({**outer, **given})
    try:
        yield
    finally:
        _change(outer)


def running_loop() -> Any:
    events = sys.modules.get("asyncio.events")
    return events and events._get_running_loop()


def _change(found: Labels) -> None:
    current.set(found)
    if not running_loop():
        if found:
            by_thread[threading.get_ident()] = found
        else:
            by_thread.pop(threading.get_ident(), None)
    if samplers:
        tell_own()


def tell_own() -> None:
    loop, task = running_loop(), None
    if loop:
        asyncio = sys.modules["asyncio"]
        if not isinstance(loop, asyncio.BaseEventLoop):
            return  # nothing would tell when its tasks take turns
        task = asyncio.current_task(loop)
    tell(pack(with_task(current.get(), task)))


def with_task(found: Labels, task: Any) -> Labels:
    return {"task": task.get_name(), **found} if task else found


def pack(found: Labels) -> Any:
    return _pack_items(*found.items())


@functools.lru_cache(maxsize=1024)
def _pack_items(*items: tuple[str, object]) -> Any:
    text = json.dumps(items)
    if len(text) > _LONGEST_TEXT:
        key = f"#{hash(text)}"
        _long_texts[key], text = text, key
    return ctypes.byref(_c.flame_label(key=to_str(KEY), value=to_str(text)))


def unpack(text: str) -> Labels:
    return dict(json.loads(_long_texts.get(text, text)))


@functools.cache
def _setter() -> Any:
    """It keeps the GIL, which would cost far more to give away than the call does."""
    name = "flame_sampler_set_labels"
    functions = {name: _c.OPTIONAL_FUNCTIONS["native"][name]}
    return getattr(_library.load("libflamegraph-native", functions, ctypes.PyDLL), name)


def tell(packed: Any) -> None:
    for sampler in samplers:
        _setter()(sampler.pointer, packed, 1)


def add_sampler(sampler: Handle) -> None:
    global samplers
    _setter()
    samplers += (sampler,)
    tell_own()


def remove_sampler(sampler: Handle) -> None:
    global samplers
    samplers = tuple(other for other in samplers if other is not sampler)
    if not samplers:
        _long_texts.clear()
        _pack_items.cache_clear()
