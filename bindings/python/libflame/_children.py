"""Profiling the children of `python -m libflame run`.

Each profiles itself, and leaves parts in a folder for the first process to merge. While it runs
it has a marker there. Whoever is about to end it removes that, and waits until it is back, which
says that the child has handed over what it had.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import itertools
import json
import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ._errors import Error
from ._reading import read
from ._sampler import Clock, Profiler, profile
from ._stacks import THREAD_NAME
from ._tree import Tree

_VARIABLE = "LIBFLAME_RUN"
_STARTUP = Path(__file__).with_name("_startup")
_POLL_SECONDS = 0.1
_POLLS_BETWEEN_PARTS = 50
_PATIENCE_SECONDS = 2
_FATAL_SIGNALS = signal.SIGTERM, signal.SIGKILL, signal.SIGQUIT, signal.SIGHUP


class Family:
    """This process's share in one run."""

    def __init__(self, folder: str, interval: float, clock: Clock) -> None:
        self._folder = Path(folder)
        self._interval, self._clock = interval, clock
        self._profiler: Profiler | None = None  # a child's
        self._lock = threading.RLock()
        os.register_at_fork(after_in_child=self.profile_child)
        atexit.register(self._leave)
        # These end a process without a word to atexit.
        _call_before("_exit", self._leave)
        _call_before("execv", self._leave)
        _call_before("execve", self._leave)
        _call_before("kill", self._before_kill)

    def profile_child(self) -> None:
        self._lock = threading.RLock()
        self._profiler = None
        with contextlib.suppress(OSError, Error):  # the run is over, or this is another user
            self._marker(os.getpid()).touch()
            profiler = profile(self._interval, clock=self._clock)
            profiler.start()
            self._profiler = profiler
            threading.Thread(target=self._keep_handing_over, name=THREAD_NAME, daemon=True).start()

    def gather(self, into: Tree) -> None:
        """Merge what the children have so far, and end the run."""
        self._ask(list(self._folder.glob("*.runs")))
        for part in self._folder.glob("*.json"):
            into.merge(read(part, keep="all"))
        shutil.rmtree(self._folder, ignore_errors=True)

    def _marker(self, pid: int) -> Path:
        return self._folder / f"{pid}.runs"

    def _hand_over(self) -> None:
        with self._lock:
            part = self._profiler.take() if self._profiler else None
            if part is not None and part.total:
                part.save(self._folder / f"{os.getpid()}-{time.monotonic_ns()}.json")

    def _keep_handing_over(self) -> None:
        marker, profiler = self._marker(os.getpid()), self._profiler
        with contextlib.suppress(OSError, Error):
            for polls in itertools.count(1):
                time.sleep(_POLL_SECONDS)
                if polls % _POLLS_BETWEEN_PARTS == 0 or not marker.exists():
                    self._hand_over()
                    marker.touch()
        if profiler:
            profiler.stop()

    def _leave(self, *_: object) -> None:
        if self._profiler:
            with contextlib.suppress(OSError, Error):
                self._hand_over()
                self._marker(os.getpid()).unlink()

    def _before_kill(self, pid: int, number: int) -> None:
        if number in _FATAL_SIGNALS and pid == os.getpid():
            self._leave()
        elif number in _FATAL_SIGNALS:
            self._ask([self._marker(pid)])

    def _ask(self, markers: Iterable[Path]) -> None:
        asked = []
        for marker in markers:
            with contextlib.suppress(OSError):
                marker.unlink()
                asked.append(marker)
        end = time.monotonic() + _PATIENCE_SECONDS
        for marker in asked:
            while not marker.exists() and _is_running(marker.stem) and time.monotonic() < end:
                time.sleep(_POLL_SECONDS / 10)


def _is_running(pid: str) -> bool:
    try:
        return Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()[0] != b"Z"
    except OSError:
        return False


def _call_before(name: str, prepare: Callable[..., None]) -> None:
    plain = getattr(os, name)

    @functools.wraps(plain)
    def profiled(*args: Any, **kwargs: Any) -> Any:
        prepare(*args)
        return plain(*args, **kwargs)

    setattr(os, name, profiled)


def follow(interval: float, clock: Clock) -> Family:
    """Have the children of this process, and theirs, profile themselves."""
    folder = tempfile.mkdtemp(prefix="libflame-")
    os.environ[_VARIABLE] = json.dumps([folder, interval, clock])
    paths = [str(_STARTUP), os.environ.get("PYTHONPATH", "")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return Family(folder, interval, clock)


def join() -> None:
    """What a spawned Python calls as it starts."""
    if _VARIABLE in os.environ:
        Family(*json.loads(os.environ[_VARIABLE])).profile_child()
