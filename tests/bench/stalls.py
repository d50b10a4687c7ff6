"""How long each way of recording holds a program up, and what idle threads cost the recorder."""

from __future__ import annotations

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import Command, against, print_table
from workloads import HERE

SPY_RATE = 100
AT_SPYS_RATE = f"flame record --frequency {SPY_RATE}"
IDLE_THREADS = """
import threading, time
def doze():
    while True:
        time.sleep(1)
for _ in range(200):
    threading.Thread(target=doze, daemon=True).start()
    time.sleep(0.005)
print(flush=True)
while True:
    pass
"""


def stalled(recorder: Command) -> float:
    return stall_of([*recorder, sys.executable, HERE / "stall.py"])


def stall_of(command: Command, environment: dict[str, str] | None = None) -> float:
    # py-spy may fail once its program has ended.
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    return float(re.findall(r"stalled (\S+)", done.stdout)[0])


def share_of_a_core(flame: Path, results: Path) -> float:
    """Beside one busy thread, 200 wake once a second."""
    with subprocess.Popen([sys.executable, "-c", IDLE_THREADS], stdout=subprocess.PIPE) as target:
        assert target.stdout
        target.stdout.readline()
        command: Command = [flame, "record", "-q", "-o", results / "idle.html", "--duration=10s"]
        start = time.monotonic()
        with subprocess.Popen([*command, f"--attach={target.pid}"]) as recorder:
            usage = os.wait4(recorder.pid, 0)[2]
        target.kill()
    return 100 * (usage.ru_utime + usage.ru_stime) / (time.monotonic() - start)


def run(flame: Path, results: Path, rounds: int) -> None:
    record: Command = ["record", "-q", "-o", results / "stall.html"]
    recorders: dict[str, Command] = {
        "Not recorded": [],
        "flame record": [flame, *record],
        AT_SPYS_RATE: [flame, *record, f"--frequency={SPY_RATE}"],
        "flame record --method perf": [flame, *record, "--method=perf"],
    }
    if earlier := os.environ.get("FLAME_EARLIER"):
        recorders["The earlier release"] = [earlier, *record]
    if shutil.which("py-spy"):
        spy: Command = ["py-spy", "record", "--native", f"--rate={SPY_RATE}", "--format=raw"]
        recorders["py-spy --native"] = [*spy, "-o", results / "stall.txt", "--"]
    found: dict[str, list[float]] = {name: [] for name in recorders}
    for _ in range(rounds):
        for name, recorder in recorders.items():
            found[name].append(stalled(recorder))
    plain = statistics.median(found.pop("Not recorded"))
    stalls = {name: statistics.median(runs) - plain for name, runs in found.items()}
    rows = [
        [name, against(stall, 1 if name == "flame record" else None)]
        for name, stall in stalls.items()
    ]
    if of_spy := stalls.get("py-spy --native"):
        rows.append(["Ours over py-spy's", against(stalls[AT_SPYS_RATE] / of_spy, 0.1, 3)])
    rows.append(["flame's own CPU, 200 idle threads", against(share_of_a_core(flame, results), 10)])
    print_table(["Python, 30 frames deep", "Stall, % of the time"], rows)


def run_from_within(build: Path, results: Path, rounds: int) -> None:
    """The method "signal", in a C program and as Python's profiler."""
    printed = subprocess.check_output(build / "bin" / "bench_own_sampler")
    stall, other, label = map(float, printed.split())
    rows = [
        ["C, 99 Hz: stall, % of the time", against(stall, 0.3)],
        ["The sampler's thread, % of a core", against(other, None)],
        ["Setting two labels, ns", against(label, 100)],
    ]
    package = HERE.parent.parent / "bindings" / "python"
    environment = {**os.environ, "FLAME_BUILD": str(build), "PYTHONPATH": str(package)}
    profiler: Command = [sys.executable, "-m", "libflame", "run", "-o", results / "stall.html"]
    for clock in ("wall", "cpu"):
        command = [*profiler, f"--clock={clock}", HERE / "stall.py"]
        runs = [stall_of(command, environment) - stalled([]) for _ in range(rounds)]
        rows.append([f"Python, clock {clock}: stall, %", against(statistics.median(runs), 1)])
    print_table(["Sampling from within, 30 frames deep", "Cost"], rows)
