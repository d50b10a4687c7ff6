"""Sampling programs, as `flame record` does."""

from __future__ import annotations

import ctypes
import os
import signal
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import _c, _context, _errors, _options
from ._library import lib
from ._text import c_string
from ._tree import Tree, handle_of, unfilled_tree


def record(
    command: Sequence[str | os.PathLike[str]] | None = None,
    *,
    attach: int | Sequence[int] | None = None,
    duration: float | str | None = None,
    every: float | str | None = None,
    on_interval: Callable[[Tree], object] | None = None,
    **options: object,
) -> Tree:
    """Run a command, or attach to processes by their ids, and sample all threads and children.

    It ends with them, after `duration` seconds or at Ctrl-C. A command that fails gives a warning.
    With `every`, `on_interval` is given the tree of each interval on another thread, the last one
    too, which is also the result.
    Takes the options of the sampler, such as `frequency` and `off_cpu`, of reading and of trees.
    """
    if (command is None) == (attach is None) or isinstance(command, (str, bytes)):
        raise TypeError("record takes either a command, as a list of words, or attach=PID")
    if (every is None) != (on_interval is None):
        raise TypeError("every and on_interval go together")
    native = _context.optional("native")
    found: list[_errors.ReadWarning] = []

    def on_warning(_user: None, warning: Any) -> int:
        found.append(_errors.ReadWarning(*_errors.details(warning.contents)))
        return _c.OK

    program = _describe(command, attach, _c.flame_warn_fn(on_warning))
    failures: list[BaseException] = []
    if on_interval:
        program.take_interval = _interval_hook(on_interval, failures)
    opts = _options.pack({**options, "duration": duration, "every": every})
    tree, recording = unfilled_tree(), ctypes.c_void_p()
    out = handle_of(tree).pointer
    _errors.check(native.flame_recording_new(_context.pointer, program, recording))
    try:
        interrupted = _run(
            lambda: _context.using(_errors.call, native.flame_recording_run, recording, opts, out),
            lambda: native.flame_recording_interrupt(recording, signal.SIGTERM),
        )
    except _errors.Error:
        if failures:
            raise failures[0] from None
        raise
    finally:
        status = native.flame_recording_end(recording)
    if on_interval:
        on_interval(tree)
    if command and status and not interrupted:
        found.append(_errors.ReadWarning(f"{command[0]} ended with status {status}"))
    for warning in found:
        warnings.warn(warning, stacklevel=2)
    return tree


def _interval_hook(on_interval: Callable[[Tree], object], failures: list[BaseException]) -> Any:
    def take(_user: None, lent: int) -> int:
        try:
            tree = unfilled_tree()
            _errors.call(lib.flame_tree_copy, lent, handle_of(tree).pointer)
            on_interval(tree)
        except BaseException as failure:
            failures.append(failure)
        return len(failures)

    return _c.interval_hook(take)


def _describe(
    command: Sequence[str | os.PathLike[str]] | None, attach: int | Sequence[int] | None, warn: Any
) -> _c.flame_program:
    if command is not None:
        words = [c_string(os.fsencode(word)) for word in command]
        argv = (ctypes.c_char_p * (len(words) + 1))(*words)
        flags = _c.PROGRAM_ALONE if threading.active_count() == 1 else 0
        return _c.flame_program(argv=argv, flags=flags, warn=warn)
    pids = [pid or os.getpid() for pid in ([attach] if isinstance(attach, int) else attach or [])]
    array = (ctypes.c_int32 * len(pids))(*pids)
    return _c.flame_program(pids=array, pid_count=len(pids), warn=warn)


def _run(work: Callable[[], object], interrupt: Callable[[], object]) -> bool:
    """Work on another thread, so that this one hears of signals. Tells whether Ctrl-C came."""
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(work)
        try:
            outcome.exception()
        except BaseException as signalled:
            interrupt()
            if not isinstance(signalled, KeyboardInterrupt):
                raise
            outcome.result()
            return True
        outcome.result()
        return False
