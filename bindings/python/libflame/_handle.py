"""Pointers that cannot be used after they are freed, or by two threads at once."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from typing_extensions import Concatenate, ParamSpec

    P = ParamSpec("P")

T = TypeVar("T")
Pointer = ctypes.c_void_p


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
        self._in_use = False

    def read(
        self, work: Callable[Concatenate[Pointer, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with self.lock:
            was_in_use = self._in_use
            try:
                self._in_use = True
                if not self.pointer:
                    reason = "is closed" if self._free else "was only lent for one call"
                    raise ValueError(f"the {self._noun} {reason}")
                return work(self.pointer, *args, **kwargs)
            finally:
                self._in_use = was_in_use

    def change(
        self, work: Callable[Concatenate[Pointer, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with self.lock:
            if self._read_only:
                raise RuntimeError(f"an emitter cannot change its {self._noun}; make a copy")
            self._refuse_reentry()
            return self.read(work, *args, **kwargs)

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


def with_both(one: Handle, other: Handle, work: Callable[[], T]) -> T:
    """Take two locks in an order that all threads agree on."""
    first, second = sorted((one, other), key=id)
    with first.lock, second.lock:
        return work()
