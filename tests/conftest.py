"""Fixtures that every folder of Python tests shares."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SKIPPED_EXIT_STATUS = 77


class Flame:
    """Runs the command. `flame(...)` must succeed; `flame.run(...)` may not."""

    def __init__(self, path):
        self.path = path

    def run(self, *args, stdin=b"", **options):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        command = [self.path, *map(str, args)]
        return subprocess.run(
            command, input=data, capture_output=True, timeout=120, check=False, **options
        )

    def __call__(self, *args, stdin=b"", **options):
        done = self.run(*args, stdin=stdin, **options)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode(errors="surrogateescape")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return Path(os.environ.get("FLAME_BUILD", ROOT / "build"))


@pytest.fixture(scope="session")
def data():
    return ROOT / "tests" / "data"


@pytest.fixture(scope="session")
def flame(build):
    return Flame(build / "bin" / "flame")


@pytest.fixture(scope="session")
def shared():
    """Public profiles and their answers, which keep their own licences and so stay outside."""
    folder = ROOT.parent / "shared"
    if not (folder / "conformance").exists():
        pytest.skip("there is no ../shared folder")
    return folder


def pytest_sessionfinish(session, exitstatus):
    """Let ctest show a file as skipped when any of its tests was."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus in (0, 5) and reporter.stats.get("skipped"):
        session.exitstatus = SKIPPED_EXIT_STATUS
