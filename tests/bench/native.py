"""Reading perf.data against perf and samply, and what `flame record` costs a program."""

from __future__ import annotations

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import Command, Pipeline, against, at_least, interleave, print_table, run_once
from workloads import BUSY_SCRIPT, HERE

PROGRAMS = HERE.parent / "native" / "programs"
FREQUENCY = 10_000
SECONDS = 3.5
STACK_BYTES = 32768


def recording(folder: Path, kind: str, seconds: float) -> Path:
    """Node.js with frame pointers, or CPython with DWARF."""
    path = folder / f"{kind}-{seconds:g}s.data"
    script = BUSY_SCRIPT.replace("8000", str(1000 * seconds))
    node: Command = ["-g", "node", "--perf-basic-prof", "--no-logfile-per-isolate", "-e", script]
    # The first on the PATH, which is more often built with debug information than the system's.
    python: Command = ["--call-graph=dwarf", "python3", PROGRAMS / "records.py", str(seconds)]
    if not path.exists():
        record: Command = ["perf", "record", "-q", "-e", "cpu-clock", "-m", "32M", "-o", path]
        program = node if kind == "node" else python
        subprocess.run([*record, "-F", str(FREQUENCY), *program], check=True, cwd=folder)
    return path


def total_of(flame: Path, profile: Path) -> int:
    folded = subprocess.check_output([flame, "-q", "--to", "folded", profile])
    return sum(int(line.rsplit(b" ", 1)[1]) for line in folded.splitlines())


def perf_data(flame: Path, folder: Path, results: Path, rounds: int) -> None:
    jobs: list[tuple[str, str, list[str], int | None, int | None]] = [
        ("Node.js, -g", "node", [], 10, 2),
        ("CPython, DWARF, no inlined calls", "python", ["--no-inline"], None, 2),
        ("CPython, DWARF, inlined calls", "python", [], 15, None),
    ]
    rows = []
    for title, kind, flags, over_perf, over_samply in jobs:
        path = recording(folder, kind, SECONDS)
        ours: Command = [flame, "--threads=1", *flags]
        pipelines: dict[str, Pipeline] = {
            "flame": [[*ours, path]],
            "perf": [["perf", "script", *flags, "-i", path]],
        }
        if over_samply and shutil.which("samply"):
            pipelines["samply"] = [["samply", "import", "-s", "-o", results / "samply.json", path]]
        costs = interleave(pipelines, rounds, results, once=["perf"])
        periods = subprocess.check_output(["perf", "script", "-F", "period", "-G", "-i", path])
        if total_of(flame, results / "flame.out") != sum(map(int, periods.split())):
            raise SystemExit(f"{title}: the total is not that of perf script")
        larger = run_once([[*ours, recording(folder, kind, 10 * SECONDS)]], results / "large.out")
        cost, samply = costs["flame"], costs.get("samply")
        rows.append(
            [
                f"{title}: {len(periods.split()):,} samples, {path.stat().st_size / 1e6:.0f} MB",
                f"{1000 * cost.wall:.0f}",
                at_least(costs["perf"].wall / cost.wall, over_perf),
                at_least(samply.wall / cost.wall, over_samply) if samply else "",
                f"{cost.peak_mb:.0f}, {larger.peak_mb:.0f}",
            ]
        )
    headings = ["perf.data to SVG", "ms", "Faster than perf script", "Than samply import"]
    print_table([*headings, "Peak MB, and at ten times the size"], rows)


def timed_program(recorder: Command) -> tuple[float, float]:
    """How long a piece of work took, and how long the recorder went on after the program.

    It is the quickest of many pieces, each some samples long, since other load only adds time.
    """
    script = (
        "import json, os, time, timeit; rows = [{'id': n} for n in range(500)]\n"
        "times = timeit.repeat(lambda: json.loads(json.dumps(rows)), number=40, repeat=80)\n"
        "print(min(times), time.time(), flush=True); os._exit(0)"
    )
    command = [*recorder, sys.executable, "-c", script]
    printed = subprocess.check_output(command, stderr=subprocess.DEVNULL)
    took, end = map(float, printed.split())
    return took, time.time() - end


def sampling(flame: Path, results: Path, rounds: int) -> None:
    ours: Command = [flame, "record", "--method=perf", "-o", results / "record.html"]
    perf: Command = ["perf", "record", "-q", "-F", "999", "-o", results / "record.data"]
    recorders: dict[str, Command] = {
        "Not recorded": [],
        "flame record --method perf": [*ours, "--"],
        "perf record --call-graph dwarf": [*perf, f"--call-graph=dwarf,{STACK_BYTES}"],
        "flame record --stack-bytes 0": [*ours, "--stack-bytes=0", "--"],
        "perf record -g": [*perf, "-g"],
    }
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in recorders}
    for _ in range(rounds):
        for name, recorder in recorders.items():
            times[name].append(timed_program(recorder))
    plain = min(took for took, _ in times.pop("Not recorded"))
    rows = []
    for name, runs in times.items():
        slowed = min(took for took, _ in runs) / plain
        after = statistics.median(after for _, after in runs)
        rows.append([name, f"{slowed:.3f}", against(after, 0.3 if "flame" in name else None)])
    print_table(["At 1 kHz", "The program's time, over its own", "Seconds after its exit"], rows)

    svg: Command = [flame, "record", "--to=svg", "--", sys.executable, PROGRAMS / "records.py"]
    short, long = (
        run_once([[*svg, seconds]], results / "record.out").peak_mb for seconds in ("2", "20")
    )
    print_table(["flame record", "2 s", "20 s"], [["Peak MB", f"{short:.0f}", f"{long:.0f}"]])
