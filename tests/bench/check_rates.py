#!/usr/bin/env python3
"""Measure how often `flame diff --check` cries wolf, and how often it finds real changes.

RUNS holds three folders of folded profiles: `base` and `base-again` of one build, and `changed`,
in which `checksum` is 20% slower and `audit_log` is new. Other changes are made by adding and
removing samples at random. Each trial draws runs at random.
"""

from __future__ import annotations

import argparse
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REGRESSION_EXIT_STATUS = 3
FIXED_LENGTH = 7000
TOTAL = "the total"
Run = Counter[str]
Edit = Callable[[Run, random.Random], Run]


def load(path: Path) -> Run:
    run: Run = Counter()
    for line in path.read_text().splitlines():
        stack, weight = line.rsplit(" ", 1)
        run[stack] += int(weight)
    return run


def scaled(pattern: str, factor: float) -> Edit:
    """Makes the stacks that match take `factor` times as long."""

    def edit(run: Run, rng: random.Random) -> Run:
        result = run.copy()
        for stack in filter(re.compile(pattern).search, run):
            changed = sum(rng.random() < abs(factor - 1) for _ in range(run[stack]))
            result[stack] += changed if factor > 1 else -changed
        return +result

    return edit


def renamed(old: str, new: str) -> Edit:
    return lambda run, _: Counter({stack.replace(old, new): count for stack, count in run.items()})


def of_fixed_length(run: Run, rng: random.Random) -> Run:
    return Counter(rng.sample(list(run.elements()), min(FIXED_LENGTH, run.total())))


def unchanged(run: Run, _: random.Random) -> Run:
    return run


# A title, the edits of both sides, whether the second is the changed build, and what must be found.
CASES: list[tuple[str, Edit, Edit, bool, str | None]] = [
    ("Alarm: the same build", unchanged, unchanged, False, None),
    ("Alarm: the parser twice as fast", unchanged, scaled("parse", 0.5), False, None),
    ("Alarm: the parser 15% faster", unchanged, scaled("parse", 0.85), False, None),
    ("Alarm: `checksum` renamed", unchanged, renamed("checksum", "digest"), False, None),
    ("Alarm: the parser's functions renamed", unchanged, renamed("parse", "scan"), False, None),
    ("Alarm: the same build, fixed length", of_fixed_length, of_fixed_length, False, None),
    ("Alarm: one side 3% slower throughout", unchanged, scaled("", 1.03), False, None),
    ("Found: a new function", unchanged, unchanged, True, "audit_log"),
    ("Found: `checksum` 20% slower", unchanged, unchanged, True, "checksum"),
    ("Found: the same, fixed length", of_fixed_length, of_fixed_length, True, "checksum"),
    ("Found: `checksum` 10% slower", unchanged, scaled("checksum", 1.1), False, "checksum"),
    ("Found: everything 20% slower", unchanged, scaled("", 1.2), False, TOTAL),
    ("Found: everything 40% slower", unchanged, scaled("", 1.4), False, TOTAL),
]


def write_runs(folder: Path, runs: list[Run], edit: Edit, rng: random.Random) -> list[Path]:
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{number}.folded" for number in range(len(runs))]
    for path, run in zip(paths, runs, strict=True):
        path.write_text("".join(f"{stack} {count}\n" for stack, count in edit(run, rng).items()))
    return paths


def grown(flame: str, before: list[Path], after: list[Path]) -> list[str]:
    """The functions that the check says have grown, or else TOTAL if that has."""
    with tempfile.TemporaryDirectory() as scratch:
        sides = [Path(scratch, "before"), Path(scratch, "after")]
        for side, paths in zip(sides, (before, after), strict=True):
            side.mkdir()
            for path in paths:
                (side / path.name).hardlink_to(path)
        command = [flame, "diff", "--check", "--threads=1", *map(str, sides)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    names = re.findall("regression: (.*) grew by", done.stderr)
    if done.returncode != (REGRESSION_EXIT_STATUS if names else 0):
        raise SystemExit(done.stderr)
    return names


def rate(flame: str, pools: list[list[Path]], case: int, size: int, trials: int) -> float:
    is_changed, wanted = CASES[case][3:]
    rng = random.Random(size)
    draws = []
    for _ in range(trials):
        drawn = rng.sample(range(len(pools[0])), 2 * size)
        after = rng.sample(pools[1], size) if is_changed else [pools[1][i] for i in drawn[size:]]
        draws.append(([pools[0][i] for i in drawn[:size]], after))
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda sides: grown(flame, *sides), draws)
        if wanted in (None, TOTAL):  # any failure counts
            return sum(map(bool, found)) / trials
        return sum(wanted in names for names in found) / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flame", help="the command to measure")
    parser.add_argument("runs", type=Path, metavar="RUNS")
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--sizes", type=int, nargs="+", default=[3, 5, 10])
    args = parser.parse_args()

    same = [load(path) for path in sorted(args.runs.glob("base*/*"))]
    changed = [load(path) for path in sorted(args.runs.glob("changed/*"))]
    print("| Runs a side |", " | ".join(map(str, args.sizes)), "|")
    print("|---|" + "---:|" * len(args.sizes))
    for case, (title, first, second, is_changed, _) in enumerate(CASES):
        rng = random.Random(case)
        with tempfile.TemporaryDirectory() as scratch:
            pools = [
                write_runs(Path(scratch, "a"), same, first, rng),
                write_runs(Path(scratch, "b"), changed if is_changed else same, second, rng),
            ]
            rates = [rate(args.flame, pools, case, size, args.trials) for size in args.sizes]
        print(f"| {title} |", " | ".join(f"{each:.1%}" for each in rates), "|", flush=True)


if __name__ == "__main__":
    main()
