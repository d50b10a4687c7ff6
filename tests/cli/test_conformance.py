"""Public profiles with known answers, where ../shared holds them."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("suite", ["corpus", "cases", "titles"])
def test_conformance(flame, shared, suite):
    command = [sys.executable, shared / "conformance", flame.path, suite]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_check_tells_a_changed_build_from_the_same_one(flame, shared):
    runs = shared / "runs"
    assert flame.run("diff", "--check", runs / "base", runs / "base-again").returncode == 0

    done = flame.run("diff", "--check", runs / "base", runs / "changed")
    assert done.returncode == 3
    assert [line.split()[2] for line in done.stderr.splitlines()] == [b"audit_log", b"checksum"]
    assert b"gone  legacy_validate" in done.stdout
