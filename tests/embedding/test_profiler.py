"""The example profiler, preloaded into a program whose use of the CPU is known."""

import math
from collections import Counter

import pytest


@pytest.fixture(scope="module")
def split(programs, run, tmp_path_factory):
    program = tmp_path_factory.mktemp("split") / "split"
    run("cc", "-O1", "-g", "-pthread", programs / "split.c", "-o", program)
    return program


@pytest.fixture
def profile(example, run):
    def profile_into(path, *command):
        run(*command, env={"LD_PRELOAD": example("profiler"), "FLAME_PROFILE": path})

    return profile_into


def totals(flame, path, metric):
    """The weight under each function, and under each pair of caller and callee."""
    found = Counter()
    for line in flame(path, "--to", "folded", "--metric", metric).splitlines():
        stack, weight = line.rsplit(" ", 1)
        frames = stack.split(";")
        for key in {"all", *frames, *zip(frames, frames[1:])}:
            found[key] += int(weight)
    return found


def test_it_recovers_a_split_of_three_to_one(profile, split, flame, tmp_path):
    profile(tmp_path / "cpu.pb.gz", split)
    cpu = totals(flame, tmp_path / "cpu.pb.gz", "cpu-clock")
    samples = totals(flame, tmp_path / "cpu.pb.gz", "samples")["all"]

    assert samples >= 100
    standard_error = math.sqrt(0.75 * 0.25 / samples)
    assert cpu["heavy"] / cpu["all"] == pytest.approx(0.75, abs=3 * standard_error)
    assert cpu["light"] / cpu["all"] == pytest.approx(0.25, abs=3 * standard_error)
    assert cpu["all"] == pytest.approx(2.4e9, rel=0.1)
    assert cpu["heavy", "spin"] > 0.9 * cpu["heavy"], "the inlined call is missing"
    assert not {"on_signal", "[lost]"} & set(cpu)


def test_a_forked_child_has_a_profile_of_its_own(profile, split, flame, tmp_path):
    profile(tmp_path / "%p.folded", split, "fork")
    profiles = [totals(flame, path, "samples") for path in tmp_path.iterdir()]
    assert sorted(sorted({"heavy", "light"} & set(each)) for each in profiles) == [
        ["heavy"],
        ["light"],
    ]


def test_a_program_survives_exec_and_is_drawn(profile, split, tmp_path):
    busy_then_exec = 'i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; exec "$0"'
    profile(tmp_path / "cpu.svg", "sh", "-c", busy_then_exec, split)
    assert "heavy" in (tmp_path / "cpu.svg").read_text()
