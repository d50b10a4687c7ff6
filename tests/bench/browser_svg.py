#!/usr/bin/env python3
"""Times zoom and reset in Chromium, on our SVG and on inferno's if it is on the PATH.

Each time runs from the click until the next frame has been painted.
"""

import argparse
import runpy
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

BROWSER_FIXTURES = Path(__file__).resolve().parent.parent / "browser" / "conftest.py"

# The widest frame that is under the given share of the root: both tools draw the same one.
FIND = """
const boxes = [...document.querySelectorAll("#frames rect")];
const widths = boxes.map((box) => box.width.baseVal.value);
const limit = widths.reduce((a, b) => Math.max(a, b)) * arguments[0];
return boxes[widths.indexOf(widths.reduce((a, b) => (b > a && b < limit ? b : a), 0))];
"""
CLICK = """
const [target, done] = arguments;
const start = performance.now();
target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now() - start)));
"""
SHARES = {"widest frame": 0.99, "5% frame": 0.05}


def measure(driver: Any, path: Path, rounds: int) -> dict[str, float]:
    """Median milliseconds of each action."""
    driver.get(path.as_uri())
    reset = driver.find_element("css selector", "#unzoom")
    medians = {}
    for name, share in SHARES.items():
        frame = driver.execute_script(FIND, share)
        times = [driver.execute_async_script(CLICK, each) for each in [frame, reset] * rounds]
        medians[f"zoom to {name}"] = statistics.median(times[0::2])
        medians[f"reset from {name}"] = statistics.median(times[1::2])
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flame", help="the flame command")
    parser.add_argument("folded", help="a wide profile, such as the benchmark's wide.folded")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    tools = {"flame": options.flame}
    if peer := shutil.which("inferno-flamegraph"):
        tools["inferno"] = peer
    start_chromium = runpy.run_path(str(BROWSER_FIXTURES))["start_chromium"]
    results = {}
    with tempfile.TemporaryDirectory() as folder, start_chromium() as driver:
        driver.set_script_timeout(120)
        for name, command in tools.items():
            path = Path(folder) / f"{name}.svg"
            with path.open("wb") as picture:
                subprocess.run([command, options.folded], stdout=picture, check=True)
            results[name] = {"kB": path.stat().st_size / 1e3}
            for action, time in measure(driver, path, options.rounds).items():
                results[name][f"{action}, ms"] = time

    print(f"{'':28}" + "".join(f"{name:>10}" for name in results))
    for row in results["flame"]:
        print(f"{row:28}" + "".join(f"{result[row]:10.0f}" for result in results.values()))


if __name__ == "__main__":
    main()
