"""Fixtures that every folder of Python tests shares."""

import ctypes
import os
import platform
import shutil
import struct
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


@pytest.fixture(scope="session")
def can_sample():
    """Asks the kernel itself, so that no fault of ours and no missing program can cause a skip."""
    number = {"x86_64": 298, "i686": 336, "aarch64": 241}.get(platform.machine(), -1)
    software, size, user_only = 1, 64, 0b1100001
    event = struct.pack("II32xQ16x", software, size, user_only)
    arguments = map(ctypes.c_long, (0, -1, -1, 0))
    descriptor = ctypes.CDLL(None).syscall(ctypes.c_long(number), event, *arguments)
    if descriptor < 0:
        pytest.skip("the kernel refuses perf_event_open")
    os.close(descriptor)


@pytest.fixture(scope="session")
def has_perf(can_sample):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")


def unlisted(reasons, listing):
    """The reasons for skipping that no line of the list holds."""
    allowed = {line for line in listing.splitlines() if line and not line.startswith("#")}
    return sorted({reason.removeprefix("Skipped: ") for reason in reasons} - allowed)


def pytest_sessionfinish(session, exitstatus):
    """Let ctest show a file as skipped when any of its tests was, or in CI as failed."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    reasons = [report.longrepr[2] for report in reporter.stats.get("skipped", [])]
    if exitstatus not in (0, 5) or not reasons:
        return
    listing = os.environ.get("FLAME_ALLOWED_SKIPS")
    refused = unlisted(reasons, Path(listing).read_text()) if listing else []
    for reason in refused:
        print(f"\nThis reason for a skip is not in {listing}: {reason}")
    session.exitstatus = pytest.ExitCode.TESTS_FAILED if refused else SKIPPED_EXIT_STATUS
