#!/usr/bin/env python3
"""Measure how often `flame diff --check` cries wolf, and how often it finds real changes.

RUNS holds three folders of folded profiles: `base` and `base-again` of one build, and `changed`,
in which `checksum` is 20% slower and `audit_log` is new. Each trial draws runs at random.
"""

from __future__ import annotations

import argparse
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

REGRESSION_EXIT_STATUS = 3


def self_weights(path: Path) -> Counter[str]:
    """The check sees only self weights, so trials need no callers."""
    weights: Counter[str] = Counter()
    for line in path.read_text().splitlines():
        stack, weight = line.rsplit(" ", 1)
        weights[stack.rsplit(";", 1)[-1]] += int(weight)
    return weights


def write_runs(folder: Path, runs: list[Counter[str]]) -> None:
    folder.mkdir()
    for number, run in enumerate(runs):
        lines = (f"{name} {weight}\n" for name, weight in run.items())
        (folder / f"{number}.folded").write_text("".join(lines))


def grown(command: list[str], before: list[Counter[str]], after: list[Counter[str]]) -> set[str]:
    """The functions that the check says have grown."""
    with tempfile.TemporaryDirectory() as scratch:
        sides = [Path(scratch, "before"), Path(scratch, "after")]
        write_runs(sides[0], before)
        write_runs(sides[1], after)
        done = subprocess.run(
            [*command, *map(str, sides)], capture_output=True, text=True, check=False
        )
    if done.returncode not in (0, REGRESSION_EXIT_STATUS):
        raise SystemExit(done.stderr)
    rows = [line.strip("| ").split(" | ") for line in done.stdout.splitlines()]
    names = {row[-1].strip("`") for row in rows if row[2:] and row[2].strip().startswith("+")}
    if bool(names) != (done.returncode == REGRESSION_EXIT_STATUS):
        raise SystemExit(f"exit status {done.returncode} does not fit the report:\n{done.stdout}")
    return names


def without_heaviest(run: Counter[str], heaviest: set[str]) -> Counter[str]:
    return Counter({name: weight for name, weight in run.items() if name not in heaviest})


def measure(command: list[str], folder: Path, size: int, trials: int) -> list[float]:
    """The rates of the table's columns, with `size` runs a side."""
    same = [self_weights(path) for path in sorted(folder.glob("base*/*"))]
    changed = [self_weights(path) for path in sorted(folder.glob("changed/*"))]
    heaviest = {name for name, _ in sum(same, Counter[str]()).most_common(3)}
    rng = random.Random(size)
    hits = [0] * 4
    for _ in range(trials):
        drawn = rng.sample(same, 2 * size)
        before, again = drawn[:size], drawn[size:]
        faster = [without_heaviest(run, heaviest) for run in again]
        found = grown(command, before, rng.sample(changed, size))
        hits[0] += bool(grown(command, before, again))
        hits[1] += bool(grown(command, before, faster))
        hits[2] += "checksum" in found
        hits[3] += "audit_log" in found
    return [count / trials for count in hits]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flame", help="the command to measure")
    parser.add_argument("runs", type=Path, metavar="RUNS")
    parser.add_argument("--trials", type=int, default=600)
    args = parser.parse_args()

    print("| Test | Runs a side | False alarm | After a speed-up | 20% slower | New function |")
    print("|---|---:|---:|---:|---:|---:|")
    check = [args.flame, "diff", "--check", "--threads=1", "--to=markdown", "--rows=0"]
    for name, flags, sizes in (("Shares", [], (3, 5, 10)), ("Weights", ["--absolute"], (10,))):
        for size in sizes:
            rates = measure(check + flags, args.runs, size, args.trials)
            print(f"| {name} | {size} |", " | ".join(f"{rate:.1%}" for rate in rates), "|")


if __name__ == "__main__":
    main()
