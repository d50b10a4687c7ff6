"""The profiler against the clock, on several Pythons. It runs alone."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import libflame

TRIALS = Path(__file__).with_name("clock_trials.py")


@pytest.fixture
def run_on(root, environment):
    def run(version, *arguments):
        python = root / "build-pythons" / version / "bin" / "python"
        if not shutil.which(python):
            pytest.skip("the other Pythons are not installed; .ci/run setup does that")
        return subprocess.run(
            [python, *arguments], env=environment, capture_output=True, text=True, timeout=120
        )

    return run


@pytest.mark.parametrize(
    ("version", "trial"),
    [
        ("newest", "pure_python"),
        ("oldest", "frequent_releases"),
        ("newest", "long_c_calls"),
        ("oldest", "numpy_sorts"),
        ("newest", "another_thread"),
        ("oldest", "two_busy_threads"),
        ("oldest", "cpu_among_idlers"),
        ("newest", "cpu_in_bursts_of_two_ticks"),
        ("newest", "tasks"),
        ("free-threaded", "two_busy_threads"),
    ],
)
def test_shares_are_within_three_points_of_the_clock(run_on, version, trial):
    done = run_on(version, TRIALS, trial)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    for name, (by_clock, by_profiler) in result["shares"].items():
        assert by_profiler == pytest.approx(by_clock, abs=0.03), name
    assert result["total"] == pytest.approx(1, abs=0.1)
    assert str(Path(libflame.__file__).parent) not in result["folders"]
