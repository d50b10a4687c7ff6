"""When the profiler samples, and how it gets the GIL just then. ../tick/tick.c says why."""

from __future__ import annotations

import ctypes
import functools
import os
import random
import sys
import time
import warnings
from contextlib import suppress

from . import _library

_THREAD_SLOTS = 1024
_RUNTIME_BYTES = 1 << 20
_Interval = ctypes.c_ulong


class _Ticker(ctypes.Structure):
    _fields_ = (
        ("release_gil", ctypes.c_void_p),
        ("take_gil", ctypes.c_void_p),
        ("switch_interval", ctypes.POINTER(_Interval)),
        ("stop_fd", ctypes.c_int32),
        ("finds_running", ctypes.c_int32),
        ("running_count", ctypes.c_int32),
        ("running", ctypes.c_int32 * _THREAD_SLOTS),
        ("cpu_seen", ctypes.c_int64 * _THREAD_SLOTS),
    )


def _set_switch_interval(microseconds: int) -> None:
    sys.setswitchinterval((microseconds + 0.5) / 1e6)  # Python rounds down


def _places_of(microseconds: int) -> set[int]:
    """Set the switch interval, and find the words of the interpreter's state that now equal it."""
    start = ctypes.addressof(ctypes.c_char.in_dll(ctypes.pythonapi, "_PyRuntime"))
    _set_switch_interval(microseconds)
    # Unlike a pointer, this file just ends where the memory does.
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        state = os.pread(memory.fileno(), _RUNTIME_BYTES, start)
    wanted, places, at = bytes(_Interval(microseconds)), set(), -1
    while (at := state.find(wanted, at + 1)) >= 0:
        places.add(start + at)
    return places


@functools.cache
def _switch_interval() -> _Interval:
    """No call sets the interval without the GIL, so the word that holds it is looked for."""
    usual = round(sys.getswitchinterval() * 1e6)
    try:
        with suppress(OSError, ValueError):
            [place] = _places_of(4987) & _places_of(4993) & _places_of(4999)
            return _Interval.from_address(place)
    finally:
        _set_switch_interval(usual)
    message = "the profiler cannot hurry this interpreter, and will favour calls that free the GIL"
    warnings.warn(message, RuntimeWarning, stacklevel=4)
    return _Interval()


def cpu_time(tid: int) -> int:
    """The nanoseconds that a thread has run for, or 0 if it has ended."""
    try:
        return time.clock_gettime_ns(~tid * 8 + 6)  # as Linux numbers a thread's clock
    except OSError:
        return 0


class Ticks:
    """One moment in each interval, at random, so that no periodic program keeps in step."""

    def __init__(self, interval: int, finds_running: bool) -> None:
        functions = {
            "flame_python_tick": (None, ctypes.POINTER(_Ticker), ctypes.c_int64),
            "flame_python_rest": (None,),
        }
        self._library = _library.load("libflamegraph-tick", functions, ctypes.PyDLL)
        self._ticker = _Ticker(
            ctypes.cast(ctypes.pythonapi.PyEval_SaveThread, ctypes.c_void_p),
            ctypes.cast(ctypes.pythonapi.PyEval_RestoreThread, ctypes.c_void_p),
            ctypes.pointer(_switch_interval()),
            finds_running=finds_running,
        )
        self._ticker.stop_fd, self._stop_fd = os.pipe()
        self._interval = interval
        self._random = random.Random().random
        self._start = time.monotonic_ns()
        self._to_epoch = time.time_ns() - self._start
        self._next = self._moment(0)

    def _moment(self, index: int) -> int:
        return self._start + index * self._interval + int(self._random() * self._interval)

    def wait(self) -> tuple[int, int]:
        """Sleep until the next moment. Gives its time of the clock, and how many have passed.

        That is more than one if a C function kept the GIL.
        """
        due = self._next
        self._library.flame_python_tick(self._ticker, due)
        now = time.monotonic_ns()
        first, index = ((moment - self._start) // self._interval for moment in (due, now))
        self._next = self._moment(index)
        if index <= first or self._next <= now:
            index = max(index, first) + 1
            self._next = self._moment(index)
        return due + self._to_epoch, index - first

    def running(self) -> list[int]:
        """The threads that ran at the last moment, by the system's ids."""
        return list(self._ticker.running[: self._ticker.running_count])

    def rest(self) -> None:
        """Give the interpreter its usual switch interval back, as the next `wait` would."""
        self._library.flame_python_rest()

    def interrupt(self) -> None:
        os.write(self._stop_fd, b".")

    def close(self) -> None:
        os.close(self._stop_fd)
        os.close(self._ticker.stop_fd)
