"""The store, with a day of 20 services that each send 1,000 samples every ten seconds.

FLAME_BENCH_PROFILE names the real profile that samples are drawn from. Filling takes minutes, so
the stores are kept among the workloads, with what their adds cost.
"""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
from pathlib import Path

from measure import print_table

SERVICES, TICKS, TICKS_AN_HOUR, SAMPLES = 20, 8640, 360, 1000
SHARED = Path(__file__).resolve().parents[3] / "shared"
SHARED_PROFILE = SHARED / "upcoming/corpus/jfr/asprof2-kafka.jfr.gz"
ONE = ("--label", "service=service0")
HOUR = ("--time", "2026-03-01T01:00:00Z..2026-03-01T02:00:00Z")
ODD_HOUR = ("--time", "2026-03-01T00:49:50Z..2026-03-01T01:49:50Z")


def fill(build: Path, profile: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "hour").mkdir(parents=True)

    def add(first: int, end: int) -> bytes:
        numbers = map(str, (SERVICES, first, end))
        program = build / "bin" / "bench_store"
        return subprocess.check_output(
            [program, profile, folder / "day.db", *numbers, folder / "hour"]
        )

    costs = add(0, TICKS // 10)
    shutil.copy(folder / "day.db", folder / "tenth.db")
    costs += add(TICKS // 10, TICKS)
    (folder / "costs").write_bytes(costs)


def cost_of(command: list[str | Path], output: Path) -> tuple[float, float]:
    """CPU milliseconds and peak megabytes. A child of ours would start with our own peak."""
    memory = output.with_suffix(".peak")
    command = ["time", "--format=%M", "--output", memory, *command]
    with output.open("wb") as file, subprocess.Popen(command, stdout=file) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    if status:
        raise SystemExit(f"{command} failed")
    return 1000 * (usage.ru_utime + usage.ru_stime), int(memory.read_text()) / 1024


def report_adds(folder: Path) -> None:
    runs = [list(map(float, line.split())) for line in (folder / "costs").read_text().splitlines()]
    counts, seconds, slowest = zip(*runs)
    size = (folder / "day.db").stat().st_size
    pprof = statistics.mean(path.stat().st_size for path in (folder / "hour").iterdir())
    mean = f"{1000 * sum(seconds) / sum(counts):.2f} ms; the slowest {1000 * max(slowest):.0f} ms"
    smaller = f"{size / 1e6:.0f} MB, {pprof * sum(counts) / size:.1f} times smaller than pprof"
    rows = [["CPU time of an add", mean, "2 ms"], ["The file", smaller, "20 times"]]
    print_table([f"Storing {sum(counts):,.0f} profiles", "Measured", "Target"], rows)


def report_queries(flame: Path, folder: Path, rounds: int) -> None:
    hour = TICKS_AN_HOUR * SAMPLES
    queries = [
        ("An hour of one service", "day.db", (*ONE, *HOUR), hour, "50"),
        ("The same in a tenth of the store", "tenth.db", (*ONE, *HOUR), hour, ""),
        ("The same from 360 pprof files", "hour", (*ONE, *HOUR), hour, ""),
        ("An hour that cuts through the sums", "day.db", (*ONE, *ODD_HOUR), hour, "50"),
        ("The whole day of all", "day.db", (), SERVICES * TICKS * SAMPLES, "500"),
    ]
    rows, answer = [], folder / "answer"
    for title, name, selection, total, target in queries:
        command: list[str | Path] = [flame, folder / name, *selection, "--threads=1"]
        command += ["--metric=samples", "--to=top", "--rows=1"]
        costs = [cost_of(command, answer) for _ in range(rounds)]
        if f"samples: {total:,} in all" not in answer.read_text():
            raise SystemExit(f"{title}: the total is not {total}: {answer.read_text()}")
        milliseconds, megabytes = map(statistics.median, zip(*costs))
        rows.append([title, f"{milliseconds:.0f}", f"{megabytes:.1f}", target])
    print_table(["The command, to top", "CPU ms", "Peak MB", "Target ms"], rows)


def measure(build: Path, workloads: Path, rounds: int) -> None:
    profile = Path(os.environ.get("FLAME_BENCH_PROFILE", SHARED_PROFILE))
    if not profile.exists():
        print("The section store needs a real profile: name one in FLAME_BENCH_PROFILE.\n")
        return
    folder = workloads / f"store-{profile.name}"
    if not (folder / "costs").exists():
        fill(build, profile, folder)
    report_adds(folder)
    report_queries(build / "bin" / "flame", folder, rounds)
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} processors\n")
