"""The Pythons that CI has."""

from pathlib import Path

import pytest

INSTALLED = Path(__file__).resolve().parents[2] / "build-pythons"
# The system's is stripped.
VERSIONS = ["oldest", "3.10", "system", "3.12", "3.13", "newest", "3.15", "free-threaded"]


def python_of(version):
    if version == "system":
        return Path("/usr/bin/python3")
    path = INSTALLED / version / "bin" / "python"
    if not path.exists():
        pytest.skip("the other Pythons are not installed; .ci/run setup does that")
    return path
