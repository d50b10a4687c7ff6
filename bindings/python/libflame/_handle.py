"""Pointers that cannot be used after they are freed, or by two threads at once."""

from __future__ import annotations

import ctypes
import os
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from typing_extensions import Concatenate, ParamSpec

    P = ParamSpec("P")

T = TypeVar("T")
Pointer = ctypes.c_void_p

_handles: weakref.WeakSet[Handle] = weakref.WeakSet()


class Handle:
    """A C object: owned if there is a way to free it, and otherwise lent to a hook.

    Work is passed in as a function. A context manager written in Python could be left half
    entered by Ctrl-C, with the lock still held.
    """

    def __init__(
        self,
        noun: str,
        *,
        free: Callable[[Pointer], None] | None = None,
        address: int | None = None,
        read_only: bool = False,
    ) -> None:
        self.pointer = Pointer(address)
        self.lock = threading.RLock()
        self._noun = noun
        self._free = free
        self._read_only = read_only
        self._in_use = self._is_changing = False
        self._why_gone = "is closed" if free else "was only lent for one call"
        _handles.add(self)

    def read(
        self, work: Callable[Concatenate[Pointer, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with self.lock:
            was_in_use = self._in_use
            try:
                self._in_use = True
                if not self.pointer:
                    raise ValueError(f"the {self._noun} {self._why_gone}")
                return work(self.pointer, *args, **kwargs)
            finally:
                self._in_use = was_in_use

    def change(
        self, work: Callable[Concatenate[Pointer, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with self.lock:
            if self._read_only:
                raise RuntimeError(
                    f"an emitter or transform cannot change its {self._noun}; make a copy"
                )
            self._refuse_reentry()
            try:
                self._is_changing = True
                return self.read(work, *args, **kwargs)
            finally:
                self._is_changing = False

    def close(self) -> None:
        with self.lock:
            self._refuse_reentry()
            pointer, self.pointer = self.pointer, Pointer()
            if self._free:
                self._free(pointer)

    def __del__(self) -> None:
        self.close()

    def _refuse_reentry(self) -> None:
        # The lock is held, so the user is this thread: a callback, generator or signal handler.
        if self._in_use:
            raise RuntimeError(f"the {self._noun} cannot change during a call that uses it")


def _after_fork_in_child() -> None:
    """The threads that held locks are gone. What they only read is whole."""
    for handle in list(_handles):
        if handle.lock.acquire(blocking=False):
            handle.lock.release()
            continue
        if handle._is_changing:
            handle.pointer = Pointer()
            handle._why_gone = "was being changed by another thread when this process was forked"
        handle.lock, handle._in_use, handle._is_changing = threading.RLock(), False, False


os.register_at_fork(after_in_child=_after_fork_in_child)


def with_both(one: Handle, other: Handle, work: Callable[[], T]) -> T:
    """Take two locks in an order that all threads agree on."""
    first, second = sorted((one, other), key=id)
    with first.lock, second.lock:
        return work()
