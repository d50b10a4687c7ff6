"""Usage: browser_time.py FLAME. Times the viewer on a million samples of 64 threads."""

import itertools
import random
import runpy
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from browser_html import TESTS, TIMED
from measure import against, print_table

SAMPLES, THREADS, STACKS, RUNS = 1_000_000, 64, 20_000, 5
FIRST_PICTURE = "start = 0; while (!find('.ready')) await frame()"
NEW_RANGE = "document.dispatchEvent(new KeyboardEvent('keydown', { key: ']' }))"


def write_samples(path: Path) -> None:
    """Each thread runs at 1 kHz, through stacks with Zipf weights."""
    draw = random.Random(1)
    stacks = ["\t1 main (/a)\n"]
    while len(stacks) < STACKS:
        stacks.append(f"\t1 f{draw.randrange(3000)} (/a)\n{draw.choice(stacks)}")
    weights = list(itertools.accumulate(1 / rank for rank in range(1, STACKS + 1)))
    with path.open("w") as out:
        for index, stack in enumerate(draw.choices(stacks, cum_weights=weights, k=SAMPLES)):
            tid, micros = draw.randrange(THREADS), 10**6 + index * 1000 // THREADS
            when = f"{micros // 10**6}.{micros % 10**6:06}"
            out.write(f"pool-{tid % 8} 1/{tid + 1} {when}: 1000000 cpu-clock:\n{stack}\n")


def main() -> None:
    start_chromium = runpy.run_path(str(TESTS / "browser" / "conftest.py"))["start_chromium"]
    with tempfile.TemporaryDirectory() as folder, start_chromium() as driver:
        text, bare, page = (Path(folder, name) for name in ("perf.txt", "none.html", "all.html"))
        write_samples(text)
        for path in (bare, page):
            subprocess.run([sys.argv[1], text, "--keep", path.stem, "-o", path], check=True)
        first, ranges = [], []
        for _ in range(RUNS):
            driver.get("about:blank")
            driver.get(page.as_uri())
            first.append(driver.execute_async_script(TIMED % FIRST_PICTURE, ""))
            ranges += [driver.execute_async_script(TIMED % NEW_RANGE, "") for _ in range(3)]
            if "Time" not in driver.find_element("id", "filters").text:
                raise SystemExit("no range was chosen")
        growth = (page.stat().st_size - bare.stat().st_size) / SAMPLES
    rows = [
        ["Bytes a sample", against(growth, 6)],
        ["First picture, ms", against(statistics.median(first), 1000, digits=0)],
        ["A new range, ms", against(statistics.median(ranges), 100, digits=0)],
    ]
    print_table(["A million samples on 64 threads", "Cost (target)"], rows)


if __name__ == "__main__":
    main()
