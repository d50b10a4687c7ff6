"""Public profiles with known answers, where ../shared holds them."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("suite", ["corpus", "cases", "titles", "--data upcoming", "--data next"])
def test_conformance(flame, shared, suite):
    command = [sys.executable, "conformance", flame.path.resolve(), *suite.split()]
    done = subprocess.run(command, cwd=shared, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
