"""What `flame record --heap` costs programs that do little but allocate, beside heaptrack."""

from __future__ import annotations

import os
import re
import shutil
import statistics
import subprocess
from pathlib import Path

from measure import Command, against, print_table, run_once
from workloads import HERE

TARGET = 1.15
# Title, compiler, source, and the allocations of about a second.
PROGRAMS = [
    ("C++ maps of strings", "c++", "maps.cpp", 20_000_000),
    ("Only malloc and free", "cc", "churn.c", 50_000_000),
]
# heaptrack's cost is the same for each allocation, and a whole run would take it a minute.
HEAPTRACK_DIVISOR = 50


def check_estimate(flame: Path, profile: Path, truth: int) -> None:
    folded = subprocess.check_output([flame, "--to=folded", "--metric=allocations", profile])
    found = sum(int(line.rsplit(b" ", 1)[1]) for line in folded.splitlines())
    if abs(found - truth) > truth / 10:
        raise SystemExit(f"the profile has {found} allocations, but the program made {truth}")


def ratios(recorder: Command, program: Command, output: Path, rounds: int) -> list[float]:
    """Each run is set against a plain one just before it, which meets about the same load."""

    def seconds(command: Command) -> tuple[float, float]:
        with_recorder = run_once([command], output).cpu
        own = re.findall(r"^[\d.]+$", output.read_text(), re.MULTILINE)[0]
        return float(own), with_recorder

    found = []
    for _ in range(rounds):
        plain, recorded = seconds(program), seconds([*recorder, *program])
        found.append([slow / quick for slow, quick in zip(recorded, plain)])
    return [statistics.median(column) for column in zip(*found)]


def overhead(flame: Path, results: Path, rounds: int) -> None:
    binary, profile, output = results / "allocate", results / "heap.json", results / "heap.out"
    ours: Command = [flame, "record", "--heap", "-o", profile, "--"]
    theirs: Command = ["heaptrack", "-o", results / "heaptrack"]
    rows = []
    for title, compiler, source, count in PROGRAMS:
        subprocess.run([compiler, "-O2", HERE / source, "-o", binary], check=True)
        own, both = ratios(ours, [binary, str(count)], output, rounds)
        check_estimate(flame, profile, count)
        rows.append([title, "flame record --heap", against(own, TARGET), f"{both:.2f}"])
        if shutil.which("heaptrack"):
            own, both = ratios(theirs, [binary, str(count // HEAPTRACK_DIVISOR)], output, 1)
            rows.append([title, "heaptrack", f"{own:.1f}", f"{both:.1f}"])
    print(f"Load average {os.getloadavg()[0]:.1f}, on {os.cpu_count()} processors")
    print_table(["CPU, over a plain run", "Recorder", "The program", "With the recorder"], rows)
