"""Small inputs that are built to cost much. The benchmark has their time."""

import json
import resource
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def costly(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("costly")
    subprocess.run([sys.executable, root / "tests/bench/make_costly.py", folder], check=True)
    return folder


def limited(megabytes):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
        resource.setrlimit(resource.RLIMIT_FSIZE, (20 << 20, 20 << 20))

    return {"preexec_fn": limit}


@pytest.mark.parametrize("kind", ["speedscope", "d3", "trace", "cpuprofile"])
def test_working_memory_is_bounded(flame, costly, kind):
    flags = ["--max-input", "1M", "--max-bytes", "1M"]
    done = flame.run(costly / f"memory-{kind}.gz", *flags, **limited(32))
    assert done.returncode == 1
    assert b"raise --max-input" in done.stderr


@pytest.mark.parametrize(("name", "total"), [("pprof-inlined", 80_000), ("xctrace", 80_001_000)])
def test_a_deep_stack_is_shared(flame, costly, name, total):
    assert f": {total:,}" in flame(costly / f"time-{name}.gz", "--to", "info", **limited(100))


@pytest.mark.parametrize("output", ["out.json", "out.html", "out.pb", "out.speedscope.json"])
def test_a_long_name_is_written_once(flame, costly, tmp_path, output):
    flame(costly / "name-pprof.gz", "--rename", "x=>y", "-o", tmp_path / output, **limited(100))
    assert flame(tmp_path / output, "--to", "folded") == "y" * 300_000 + " 15000\n"


def test_many_runs_take_little_memory(flame, costly):
    sides = costly / "runs-before", costly / "runs-after"
    assert "2000 runs" in flame("diff", *sides, "--to", "info", "--threads", 1, **limited(100))
    assert b"raise --max-tree" in flame.run("diff", *sides, "--max-tree", "5M").stderr


def test_sparse_runs_are_stored_and_transformed_like_others(flame, tmp_path):
    for run in range(30):
        (tmp_path / f"{run:02}.folded").write_text(f"main;f {run + 1}\nmain;own{run};f 1\n")
    stored = flame(tmp_path, "--as-runs", "--hide", "own", "--scale", 2, "--to", "json")
    (leaf,) = json.loads(stored)["children"][0]["children"]
    assert leaf["self"][1:] == [2 * (run + 2) for run in range(30)]
    assert flame("--to", "json", stdin=stored) == stored
