#!/usr/bin/python3
"""Times the HTML viewer in Chromium, beside inferno's SVG if inferno-flamegraph is on the PATH."""

import argparse
import runpy
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

Steps = list[tuple[str, str]]

TESTS = Path(__file__).resolve().parent.parent
STEPS = ["first picture", "zoom", "reset", "search"]

# Runs a step, and gives the milliseconds until the frame that shows its result has been made.
TIMED = """
const [pattern, done] = arguments;
const frame = () => new Promise((next) => requestAnimationFrame(() => setTimeout(next)));
const find = (selector) => document.querySelector(selector);
const click = (target, more) =>
  target.dispatchEvent(new MouseEvent("click", { bubbles: true, ...more }));
(async () => {
  let start = performance.now();
  %s;
  await frame();
  return performance.now() - start;
})().then(done, (error) => done(String(error)));
"""

# For each step, what to do and what must then hold. Both zoom to the widest frame of row 2.
VIEWER = [
    ("start = 0; while (!find('.ready')) await frame()", "$('#graph canvas').width > 300"),
    (
        """for (const key of ["ArrowUp", "ArrowUp", "ArrowUp"])
             document.dispatchEvent(new KeyboardEvent("keydown", { key }));
           await frame();
           const { x, y, width } = find(".chosen").getBoundingClientRect();
           start = performance.now();
           click(find(".stage"), { clientX: x + width / 2, clientY: y + 5 })""",
        "$('#trail div').children.length === 2",
    ),
    ("click(find('#trail button'))", "$('#trail div').children.length === 0"),
    (
        "find('#search').value = pattern; find('#search').dispatchEvent(new Event('input'))",
        "$('#matched').textContent.includes('%')",
    ),
]
INFERNO = [
    ("start = 0", "$('#frames').children.length > 0"),
    (
        """const rects = [...document.querySelectorAll("#frames rect")];
           const number = (rect, name) => Number(rect.getAttribute(name));
           const row = [...new Set(rects.map((r) => number(r, "y")))].sort((a, b) => b - a)[2];
           const [widest] = rects.filter((r) => number(r, "y") === row)
             .sort((a, b) => number(b, "fg:w") - number(a, "fg:w"));
           await frame();
           start = performance.now();
           click(widest)""",
        "!$('#unzoom').classList.contains('hide')",
    ),
    ("click(find('#unzoom'))", "$('#unzoom').classList.contains('hide')"),
    ("window.prompt = () => pattern; click(find('#search'))", "$('#matched').textContent.trim()"),
]


def time_steps(driver: Any, page: Path, steps: Steps, pattern: str) -> list[float]:
    driver.get("about:blank")
    driver.get(page.as_uri())
    times = []
    for name, (action, outcome) in zip(STEPS, steps, strict=True):
        took = driver.execute_async_script(TIMED % action, pattern)
        check = f"const $ = (selector) => document.querySelector(selector); return {outcome}"
        if isinstance(took, str) or not driver.execute_script(check):
            raise SystemExit(f"{page.name}: {name} did not work: {took}")
        times.append(took)
    return times


def write_pages(flame: Path, profile: Path, folder: Path) -> dict[str, tuple[Path, Steps]]:
    writers = [("flame --to html", "viewer.html", [str(flame), "--to", "html"], VIEWER)]
    if inferno := shutil.which("inferno-flamegraph"):
        writers.append(("inferno's SVG", "inferno.svg", [inferno], INFERNO))
    for _, file, command, _ in writers:
        with (folder / file).open("wb") as out:
            subprocess.run([*command, profile], stdout=out, check=True)
    return {name: (folder / file, steps) for name, file, _, steps in writers}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profile", type=Path, help="folded stacks, such as wide.folded")
    parser.add_argument("--flame", type=Path, default=TESTS.parent / "build" / "bin" / "flame")
    parser.add_argument("--search", default="Cache")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    start_chromium = runpy.run_path(str(TESTS / "browser" / "conftest.py"))["start_chromium"]
    with tempfile.TemporaryDirectory() as folder, start_chromium() as driver:
        driver.set_script_timeout(300)
        pages = write_pages(options.flame, options.profile, Path(folder))
        runs: dict[str, list[list[float]]] = {name: [] for name in pages}
        for _ in range(options.runs):
            for name, (page, steps) in pages.items():
                runs[name].append(time_steps(driver, page, steps, options.search))

        print(f"| Medians of {options.runs} | size | {' | '.join(STEPS)} |")
        print("|---" * (len(STEPS) + 2) + "|")
        for name, (page, _) in pages.items():
            cells = [f"{statistics.median(step):,.0f} ms" for step in zip(*runs[name], strict=True)]
            print(f"| {name} | {page.stat().st_size / 1e6:.2f} MB | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
