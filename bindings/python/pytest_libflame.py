"""pytest's flag --flame. Without it, nothing is imported and nothing runs."""

from __future__ import annotations

import os
from contextlib import ExitStack
from typing import Any


def pytest_addoption(parser: Any) -> None:
    group = parser.getgroup("libflame")
    group.addoption("--flame", action="store_true", help="profile the tests, labelled by test")
    group.addoption("--flame-output", default="flame.html", metavar="FILE", help="where to write")
    group.addoption("--flame-clock", default="wall", choices=["wall", "cpu"], help="what to count")


def pytest_configure(config: Any) -> None:
    if config.option.flame:
        config.pluginmanager.register(_Profiling(config))


class _Profiling:
    def __init__(self, config: Any) -> None:
        import libflame

        stem, suffix = os.path.splitext(config.option.flame_output)
        worker = getattr(config, "workerinput", {}).get("workerid")  # of pytest-xdist
        self._output = f"{stem}-{worker}{suffix}" if worker else stem + suffix
        self._profiler = libflame.profile(clock=config.option.flame_clock, output=self._output)
        self._labels = libflame.labels
        self._test = ExitStack()

    def pytest_collection_finish(self) -> None:
        self._profiler.start()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._test.enter_context(self._labels(test=nodeid))

    def pytest_runtest_logfinish(self) -> None:
        self._test.close()

    def pytest_sessionfinish(self) -> None:
        self._profiler.stop()

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_line(f"libflame: wrote {self._output}")
