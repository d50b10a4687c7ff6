#!/usr/bin/env python3
"""Time the Python package against the command, and its bulk adds. Prints label, tab, value."""

from __future__ import annotations

import argparse
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

PACKAGE_FOLDER = Path(__file__).resolve().parents[2] / "bindings" / "python"
STACKS = 500_000
DISTINCT_STACKS = 20_000
DEPTH = 16


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of this process and its children."""

    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = now()
    work()
    return now() - start


def against_command(command: Path, profile: Path, rounds: int) -> float:
    import libflame

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "python.svg"), Path(folder, "command.svg")
        line: list[str | Path] = [command, "--threads", "1", profile, "-o", theirs]
        ratios = [
            cpu_seconds(lambda: libflame.read(profile).save(ours))
            / cpu_seconds(lambda: subprocess.run(line, check=True))
            for _ in range(rounds)
        ]
        if ours.read_bytes() != theirs.read_bytes():
            raise SystemExit(f"Python and the command drew {profile} differently")
    return statistics.median(ratios)


def bulk_adds_per_second(rounds: int) -> float:
    """Into a new tree each time, from 5,000 names."""
    import libflame

    rng = random.Random(1)
    names = [f"package.module_{index % 97}.function_{index}" for index in range(5000)]
    distinct = [rng.choices(names, k=DEPTH)]
    while len(distinct) < DISTINCT_STACKS:
        shared = rng.choice(distinct)[: rng.randrange(DEPTH)]
        distinct.append(shared + rng.choices(names, k=DEPTH - len(shared)))
    pairs = [(stack, 1) for stack in rng.choices(distinct, k=STACKS)]

    def add_all() -> None:
        tree = libflame.Tree()
        tree.add_many(pairs)
        if tree.total != STACKS:
            raise SystemExit(f"added {STACKS} stacks, but the total is {tree.total}")

    return STACKS / statistics.median(cpu_seconds(add_all) for _ in range(rounds))


def profiler_cost(rounds: int) -> float:
    """Wall time of pure Python, 30 frames deep, with the profiler over without, at its best."""
    import libflame

    def work(depth: int) -> float:
        if depth:
            return work(depth - 1)
        return min(timeit.repeat(lambda: sum(n * n for n in range(100_000)), number=15, repeat=8))

    pairs = [(libflame.profile()(work)(30), work(30)) for _ in range(rounds)]
    return min(profiled for profiled, _ in pairs) / min(plain for _, plain in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--workloads", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    os.environ["FLAME_BUILD"] = str(args.build)
    sys.path.insert(0, str(PACKAGE_FOLDER))

    for name in ("perf.txt", "wide.folded"):
        ratio = against_command(args.build / "bin" / "flame", args.workloads / name, args.rounds)
        print(f"Python, {name} to SVG\t{ratio:.2f} times the command's CPU time", flush=True)
    print(f"Python, under its profiler\t{profiler_cost(2 * args.rounds):.3f} times the time")
    rate = bulk_adds_per_second(args.rounds)
    print(f"Python, add_many of stacks of {DEPTH} names\t{rate:,.0f} a second")


if __name__ == "__main__":
    main()
