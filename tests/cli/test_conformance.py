"""Public profiles with known answers, where ../shared holds them."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("suite", ["corpus", "cases", "titles"])
def test_conformance(flame, shared, suite):
    command = [sys.executable, shared / "conformance", flame.path, suite]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
