"""Timing commands against one another within one run."""

from __future__ import annotations

import os
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence["str | Path"]
Pipeline = Sequence[Command]


@dataclass(frozen=True)
class Cost:
    cpu: float  # user and system seconds, of all processes
    wall: float
    peak_mb: float  # of the largest process


def run_once(pipeline: Pipeline, output: Path) -> Cost:
    """Run commands joined by pipes, with the last one's output going to a file."""
    peaks = [output.with_suffix(f".peak{stage}") for stage in range(len(pipeline))]
    processes: list[subprocess.Popen[bytes]] = []
    with output.open("wb") as sink, output.with_suffix(".log").open("wb") as log:
        start = time.perf_counter()
        for command, peak in zip(pipeline, peaks):
            source = processes[-1].stdout if processes else None
            # A child of this process would inherit its peak memory; a child of time(1) does not.
            processes.append(
                subprocess.Popen(
                    ["time", "-f", "%M", "-o", peak, *command],
                    stdin=source or subprocess.DEVNULL,
                    stdout=sink if command is pipeline[-1] else subprocess.PIPE,
                    stderr=log,
                )
            )
            if source:
                source.close()
        cpu = 0.0
        for process in processes:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            cpu += usage.ru_utime + usage.ru_stime
        wall = time.perf_counter() - start
    if any(process.returncode for process in processes):
        raise SystemExit(f"{pipeline} failed: {output.with_suffix('.log').read_text()[:500]}")
    return Cost(cpu, wall, max(int(peak.read_text()) for peak in peaks) / 1024)


def interleave(
    pipelines: Mapping[str, Pipeline], rounds: int, folder: Path, once: Sequence[str] = ()
) -> dict[str, Cost]:
    """Give each pipeline's median cost. Its output is left in folder, as NAME.out."""
    costs: dict[str, list[Cost]] = {name: [] for name in pipelines}
    for round_number in range(rounds):
        for name, pipeline in pipelines.items():
            if round_number == 0 or name not in once:
                output = folder / f"{name}.out"
                output.unlink(missing_ok=True)
                costs[name].append(run_once(pipeline, output))
    return {
        name: Cost(
            statistics.median(cost.cpu for cost in runs),
            statistics.median(cost.wall for cost in runs),
            max(cost.peak_mb for cost in runs),
        )
        for name, runs in costs.items()
    }


def against(value: float, target: float | None, digits: int = 2) -> str:
    if target is None:
        return f"{value:.{digits}f}"
    return f"{value:.{digits}f} ({target:g}{'' if value <= target else ', MISSED'})"


def at_least(value: float, target: float | None) -> str:
    if target is None:
        return f"{value:.1f}"
    return f"{value:.1f} ({target:g}{'' if value >= target else ', MISSED'})"


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print Markdown, with aligned columns."""
    widths = [max(map(len, column)) for column in zip(headings, *rows)]
    for row in (headings, ["-" * width for width in widths], *rows):
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
    print(flush=True)
