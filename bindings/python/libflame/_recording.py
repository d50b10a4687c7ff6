"""Sampling native programs, as `flame record` does."""

from __future__ import annotations

import ctypes
import itertools
import os
import select
import subprocess
import threading
import warnings
from collections.abc import Callable, Sequence

from . import _c, _context, _errors, _options
from ._text import decode
from ._tree import Tree, handle_of

# A wait must be seen while it lasts, where the kernel does not give its stack.
_DRAIN_MILLISECONDS = 10
_TREE_OPTIONS = "keep", "order", "max_bytes"


def record(
    command: Sequence[str | os.PathLike[str]] | None = None,
    *,
    attach: int | None = None,
    duration: float | None = None,
    **options: object,
) -> Tree:
    """Run a command, or attach to a process by its id, and sample it with its threads and children.

    It ends with the process, after `duration` seconds or at Ctrl-C. A command that fails gives a
    warning. Takes the options of the sampler, such as `frequency` and `off_cpu`, and of trees.
    """
    if (command is None) == (attach is None) or isinstance(command, (str, bytes)):
        raise TypeError("record takes either a command, as a list of words, or attach=PID")
    native = _context.optional("native")
    of_tree = {key: options.pop(key) for key in _TREE_OPTIONS if key in options}
    tree, sampler, child = Tree((), **{"keep": "all", **of_tree}), ctypes.c_void_p(), None

    def drain() -> None:
        handle_of(tree).change(lambda into: _errors.call(native.flame_sampler_drain, sampler, into))

    def stop() -> None:
        native.flame_sampler_stop(sampler)

    try:
        target = _c.NEXT_PROGRAMS if attach is None else attach
        opts = _options.pack({"threads": 2, **options})
        _errors.call(native.flame_sampler_new, _context.pointer, target, opts, sampler)
        child = None if command is None else subprocess.Popen(command)
        due = native.flame_sampler_fd(sampler)
        _sample(due, child.pid if child else target, duration, drain, stop)
        stop()
        drain()
        found = (native.flame_sampler_remark(sampler, index) for index in itertools.count())
        remarks = list(map(decode, itertools.takewhile(bool, found)))
        if command and child and child.poll():
            remarks.append(f"{command[0]} ended with status {child.returncode}")
    finally:
        native.flame_sampler_free(sampler)
        if child:
            child.terminate()
            child.wait()
    for remark in remarks:
        warnings.warn(_errors.ReadWarning(remark), stacklevel=2)
    return tree


def _sample(
    due: int, pid: int, duration: float | None, drain: Callable[[], None], stop: Callable[[], None]
) -> None:
    # On a thread of its own, as a drain may go on reading symbols for seconds.
    forever = threading.TIMEOUT_MAX
    timer = threading.Timer(forever if duration is None else min(duration, forever), stop)
    ended, watched = os.pidfd_open(pid or os.getpid()), select.poll()
    watched.register(due, select.POLLIN)
    watched.register(ended, select.POLLIN)
    timer.start()
    try:
        while timer.is_alive() and ended not in dict(watched.poll(_DRAIN_MILLISECONDS)):
            drain()
    except KeyboardInterrupt:
        pass
    finally:
        timer.cancel()
        timer.join()
        os.close(ended)
