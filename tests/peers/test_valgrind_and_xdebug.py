"""The files that Valgrind's tools, Xdebug and cProfile write today, against their own reports."""

import json
import pstats
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

PROGRAM = """
#include <stdlib.h>
void *volatile shelf;
int odd(int n);
int even(int n) { free(shelf = malloc(100)); return n ? odd(n - 1) : 1; }
int odd(int n) { return n ? even(n - 1) : 0; }
void fill(void) { shelf = malloc(12000); even(40); }
int main(void) { fill(); return !even(10); }
"""


def run(folder, *command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not on the PATH")
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def stacks(flame, *args):
    lines = flame(*args, "--strict", "--to=folded").splitlines()
    return [(line.rsplit(" ", 1)[0].split(";"), int(line.rsplit(" ", 1)[1])) for line in lines]


def total(found, name):
    return sum(weight for stack, weight in found if name in stack)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.c").write_text(PROGRAM)
    run(tmp_path, "cc", "-O0", "-g", "a.c", "-o", "a")
    return tmp_path


@pytest.mark.parametrize(
    "flags",
    [[], ["--dump-instr=yes", "--collect-jumps=yes", "--cache-sim=yes"], ["--compress-strings=no"]],
)
def test_callgrind_agrees_with_its_report(flame, folder, flags):
    run(folder, "valgrind", "--tool=callgrind", "--callgrind-out-file=out", *flags, "./a")

    def report(name, *options):
        text = run(folder, "callgrind_annotate", "--threshold=100", "--auto=no", *options, "out")
        rows = re.findall(rf"^ *([\d,]+) .*\b{name}\b", text, re.MULTILINE)
        return [int(cost.replace(",", "")) for cost in rows]

    found = stacks(flame, folder / "out")
    stated = re.search(r"^totals: (\d+)", (folder / "out").read_text(), re.MULTILINE)
    assert sum(weight for _, weight in found) == int(stated[1])
    for name in ("fill", "even", "odd"):
        assert sum(weight for stack, weight in found if stack[-1] == name) == sum(report(name))
    assert total(found, "fill") == max(report("fill", "--inclusive=yes"))


def test_dhat_agrees_with_the_program(flame, folder):
    run(folder, "valgrind", "--tool=dhat", "--num-callers=99", "--dhat-out-file=out", "./a")
    found = stacks(flame, folder / "out")
    points = json.loads((folder / "out").read_text())["pps"]
    assert sum(weight for _, weight in found) == sum(point["tb"] for point in points)
    assert total(found, "fill") == 12000 + 21 * 100
    assert total(stacks(flame, folder / "out", "--metric=inuse_space"), "main") == 12000


def test_xdebug_agrees_with_its_records(flame, tmp_path):
    (tmp_path / "a.php").write_text(
        "<?php function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); }\n"
        "function nap() { usleep(20000); } array_map('fib', [5, 12]); nap();"
    )
    settings = ["mode=profile", "output_dir=.", "profiler_output_name=out", "use_compression=0"]
    run(tmp_path, "php", *(f"-dxdebug.{setting}" for setting in settings), "a.php")
    if not (tmp_path / "out").exists():
        pytest.skip("PHP lacks Xdebug")
    costs = re.findall(r"^fn=.*\n\d+ (\d+)", (tmp_path / "out").read_text(), re.MULTILINE)
    found = stacks(flame, tmp_path / "out")
    assert total(found, "{main}") == 10 * sum(map(int, costs))
    assert total(found, "nap") >= 20_000_000


@pytest.mark.parametrize("target", [["a.py"], ["-m", "a"]])
def test_imports_stay_below_the_script_in_cprofile(flame, tmp_path, target):
    (tmp_path / "a.py").write_text("def prepare_all():\n    import asyncio\nprepare_all()\n")
    run(tmp_path, sys.executable, "-m", "cProfile", "-o", "out", *target)
    stats = pstats.Stats(str(tmp_path / "out")).stats
    found = stacks(flame, tmp_path / "out")
    own = Counter()
    for stack, weight in found:
        own[stack[-1]] += weight
    for (_, _, name), entry in stats.items():
        own[name] -= round(entry[2] * 1e9)
        if name == "prepare_all":
            assert total(found, name) == pytest.approx(entry[3] * 1e9, rel=0.01)
    assert not any(own.values())
