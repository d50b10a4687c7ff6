"""Makes the checkout's package the one that tests, and the programs they start, import."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

PACKAGE_FOLDER = Path(__file__).resolve().parents[2] / "bindings" / "python"
sys.path.insert(0, str(PACKAGE_FOLDER))


@pytest.fixture(scope="session")
def environment(build):
    return {**os.environ, "PYTHONPATH": str(PACKAGE_FOLDER), "FLAME_BUILD": str(build.resolve())}


@pytest.fixture
def python(environment, tmp_path):
    """Runs a script in a new interpreter, which must end well and say nothing on stderr."""

    def run(script, *args, **variables):
        done = subprocess.run(
            [sys.executable, "-X", "dev", "-c", textwrap.dedent(script), *map(str, args)],
            env={**environment, **variables},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
        return done.stdout

    return run
