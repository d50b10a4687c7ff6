"""The benchmark's inputs, which are made on first use, and their known totals."""

from __future__ import annotations

import json
import random
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from make_costly import pprof, write_runs

HERE = Path(__file__).resolve().parent
BUSY_SCRIPT = """
const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2));
for (const end = Date.now() + 8000; Date.now() < end; ) {
  const rows = Array.from({ length: 20000 }, (_, i) => ({ id: i, name: `n${Math.random()}` }));
  JSON.parse(JSON.stringify(rows)).sort((a, b) => a.name.localeCompare(b.name));
  fib(25);
}
"""


@dataclass(frozen=True)
class Workload:
    path: Path
    total: int  # of the default metric
    stacks: int | None = None

    @property
    def files(self) -> list[Path]:
        return sorted(self.path.iterdir()) if self.path.is_dir() else [self.path]


def folded_rows(path: Path) -> Iterator[tuple[list[str], int]]:
    with path.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            stack, count = line.rsplit(" ", 1)
            yield stack.split(";"), int(count)


def write_folded(path: Path, rows: Iterable[tuple[Iterable[str], int]]) -> int:
    total = 0
    with path.open("w", encoding="utf-8") as out:
        for stack, count in rows:
            out.write(f"{';'.join(stack)} {count}\n")
            total += count
    return total


class Workloads:
    """The files of make_workloads.py, and others that no tuning was aimed at."""

    def __init__(self, folder: Path, flame: Path) -> None:
        self.folder = folder
        self.flame = flame
        self.totals_path = folder / "totals.json"
        if not self.totals_path.exists():
            print(f"Writing the workloads to {folder}, once.", file=sys.stderr)
            subprocess.run([sys.executable, HERE / "make_workloads.py", folder], check=True)
        self.totals: dict[str, dict[str, int]] = json.loads(self.totals_path.read_text())

    def standard(self, name: str) -> Workload:
        totals = self.totals[name]
        return Workload(self.folder / name, totals["weight"], totals.get("stacks"))

    def derived(self, name: str, write: Callable[[Path], int]) -> Workload:
        if name not in self.totals:
            self.totals[name] = {"weight": write(self.folder / name)}
            self.totals_path.write_text(json.dumps(self.totals, indent=2))
        return self.standard(name)

    def from_wide(self, name: str, change: Callable[[list[str]], list[str]], rows: int) -> Workload:
        def write(path: Path) -> int:
            source = zip(range(rows), folded_rows(self.folder / "wide.folded"))
            return write_folded(path, ((change(stack), count) for _, (stack, count) in source))

        return self.derived(name, write)

    def long_names(self) -> Workload:
        arguments = (
            "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
        )
        template = f"std::_Hashtable<{arguments}, std::pair<{arguments} const, {{}}>, {arguments}>"
        return self.from_wide(
            "long-names.folded", lambda stack: list(map(template.format, stack)), 15_000
        )

    def reversed_stacks(self) -> Workload:
        return self.from_wide("reversed.folded", lambda stack: stack[::-1], sys.maxsize)

    def repeated(self, name: str, times: int) -> Workload:
        def write(path: Path) -> int:
            with path.open("wb") as out:
                for _ in range(times):
                    with (self.folder / name).open("rb") as part:
                        shutil.copyfileobj(part, out)
            return self.standard(name).total * times

        return self.derived(f"{times}x-{name}", write)

    def forest(self, trees: int) -> Workload:
        """Copies of wide.folded below roots of their own, so that nodes grow with the bytes."""
        rows = (
            ([f"host{tree}", *stack], count)
            for tree in range(trees)
            for stack, count in folded_rows(self.folder / "wide.folded")
        )
        return self.derived(f"forest-{trees}.folded", lambda path: write_folded(path, rows))

    def fan(self, children: int) -> Workload:
        rows = ((("main", f"task_{i * 2654435761 % 2**32:x}"), 1 + i % 9) for i in range(children))
        return self.derived(f"fan-{children}.folded", lambda path: write_folded(path, rows))

    def deep(self, depth: int) -> Workload:
        rows = (([f"root{i}", *(f"f{j % 997}" for j in range(depth - 1))], 1) for i in range(10))
        return self.derived(f"deep-{depth}.folded", lambda path: write_folded(path, rows))

    def shared_stack(self, size: int) -> Workload:
        """One location of `size` inlined calls, in as many samples."""

        def write(path: Path) -> int:
            path.write_bytes(pprof([[1]] * size, [[(1, 1)] * size], ["f"]))
            return size

        return self.derived(f"shared-stack-{size}.pb", write)

    def shared_name(self, size: int) -> Workload:
        """One name of 10 * `size` bytes, on `size` lines."""

        def write(path: Path) -> int:
            lines = range(1, size + 1)
            path.write_bytes(
                pprof([[i] for i in lines], [[(1, i)] for i in lines], ["x" * 10 * size])
            )
            return size

        return self.derived(f"shared-name-{size}.pb", write)

    def runs(self, count: int) -> Workload:
        return self.derived(f"runs-{count}", lambda path: write_runs(path, count))

    def cpuprofile(self) -> Workload:
        def write(path: Path) -> int:
            draw = random.Random(1)
            children: list[list[int]] = [[] for _ in range(200_000)]
            for index in range(1, len(children)):
                children[draw.randrange(index // 2, index)].append(index + 1)
            nodes = [
                {
                    "id": index + 1,
                    "callFrame": {
                        "functionName": f"handler{index % 20_000}" if index else "(root)",
                        "scriptId": str(index % 500),
                        "url": f"file:///srv/app/module{index % 500}.js",
                        "lineNumber": index % 20_000,
                        "columnNumber": 4,
                    },
                    "children": below,
                }
                for index, below in enumerate(children)
            ]
            samples = [draw.randrange(2, len(nodes)) for _ in range(1_300_000)]
            deltas = [draw.randrange(900, 1100) for _ in samples]
            times = {"startTime": 0, "endTime": sum(deltas), "timeDeltas": deltas}
            path.write_text(
                json.dumps({"nodes": nodes, "samples": samples, **times}, separators=(",", ":"))
            )
            return len(samples)

        return self.derived("big.cpuprofile", write)

    def svg(self) -> Workload:
        wide = self.standard("wide.folded")

        def write(path: Path) -> int:
            subprocess.run([self.flame, wide.path, "--minwidth", "0.02", "-o", path], check=True)
            return wide.total

        return self.derived("big.svg", write)

    def node_recording(self) -> Workload | None:
        """A real recording of Node.js by perf, where both are installed and allowed to run."""

        def write(path: Path) -> int:
            data = self.folder / "node.data"
            node = ["node", "--perf-basic-prof", "--no-logfile-per-isolate", "-e", BUSY_SCRIPT]
            record = [
                "perf",
                "record",
                "-q",
                "-e",
                "cpu-clock",
                "-F",
                "5000",
                "-g",
                "-o",
                str(data),
            ]
            subprocess.run([*record, *node], check=True, cwd=self.folder)
            with path.open("wb") as out:
                subprocess.run(["perf", "script", "-i", data], check=True, stdout=out)
            periods = subprocess.check_output(["perf", "script", "-i", data, "-F", "period"])
            return sum(map(int, periods.split()))

        try:
            return self.derived("node.perf.txt", write)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"Skipping the recording of Node.js: {error}", file=sys.stderr)
            return None
