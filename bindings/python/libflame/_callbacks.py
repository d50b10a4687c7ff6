"""Calls into C that call back into Python.

An exception that escapes a ctypes callback is lost, and C gets garbage for a status. So a guard
keeps the exception, fails the callback, and has it raised again once C has returned.

No `try` can cover the entry of a function, and that is just where Python runs the handler of a
signal that arrived during C work. So handlers are wrapped for the length of a call: within a
guard, what they raise is kept as well.
"""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any, TypeVar

from . import _c, _errors

T = TypeVar("T")

_thread = threading.local()
_SIGNALS = tuple(signal.valid_signals())


def gets_signals() -> bool:
    return threading.current_thread() is threading.main_thread()


class Call:
    """One call into C, and the first exception of its callbacks."""

    def __init__(self) -> None:
        self.failure: BaseException | None = None

    def guard(self, callback: Callable[..., int]) -> Callable[..., int]:
        return partial(_guarded, self, callback)

    def run(self, function: Any, *arguments: object) -> None:
        """Call a function whose last parameter is a flame_error."""
        outer = getattr(_thread, "call", None)
        wrappers = _wrap_handlers() if outer is None and gets_signals() else {}
        try:
            _thread.call = self
            for number, wrapper in wrappers.items():
                signal.signal(number, wrapper)
            _errors.call(function, *arguments)
        except Exception:
            if self.failure is None:
                raise
        finally:
            _thread.call = outer
            for number, wrapper in wrappers.items():
                original = wrapper.args[0]
                if signal.getsignal(number) is wrapper:  # unless a callback has set its own
                    signal.signal(number, original)
        if self.failure is not None:
            try:
                raise self.failure
            finally:
                self.failure = None  # or its traceback would keep it alive, in a cycle


def guard_hook(hook: Callable[..., int]) -> Callable[..., int]:
    """Guard a plug-in's hook, which serves whichever call is running on its thread."""
    return partial(_guarded, None, hook)


def interruptibly(function: Callable[..., T], /, *args: object, **kwargs: object) -> T:
    """Within a guard, run the user's code, which a signal may interrupt as it would anywhere."""
    return function(*args, **kwargs)


def _guarded(call: Call | None, callback: Callable[..., int], *arguments: object) -> int:
    call = call or _thread.call
    if call.failure is None:
        try:
            return callback(*arguments)
        except BaseException as error:
            if call.failure is None:
                call.failure = error
    return _c.ERR_CALLBACK


def _wrap_handlers() -> dict[int, partial[None]]:
    handlers = ((number, signal.getsignal(number)) for number in _SIGNALS)
    return {number: partial(_on_signal, old) for number, old in handlers if callable(old)}


def _on_signal(handler: Callable[..., object], number: int, frame: FrameType | None) -> None:
    try:
        handler(number, frame)
    except BaseException as error:
        while frame and frame.f_code not in (_guarded.__code__, interruptibly.__code__):
            frame = frame.f_back
        if not frame or frame.f_code is interruptibly.__code__:
            raise
        _thread.call.failure = error
