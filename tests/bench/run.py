#!/usr/bin/env python3
"""Measure flame against the peers that are on the PATH, and against only reading the same input.

Every figure is a ratio of medians from interleaved runs, and every result is checked against the
known total of its input. A missed target is marked, but only a wrong result fails the run.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import explorer
import heap
import history
import native
import stalls
from measure import Command, Cost, Pipeline, against, interleave, print_table
from workloads import HERE, Workload, Workloads

PEERS = ("inferno", "FlameGraph", "pprof")
PERIOD_NS = 1_001_001
READ_ALL = ("sh", "-c", 'exec cat "$@" > /dev/null', "-")


@dataclass(frozen=True)
class Job:
    title: str
    inputs: Sequence[Workload]
    arguments: Sequence[str]
    max_mb: int | None = None
    peers: dict[str, Pipeline] = field(default_factory=dict)
    keeps_total: bool = True


class Bench:
    def __init__(self, build: Path, workloads: Path, rounds: int) -> None:
        self.build = build
        self.flame = build / "bin" / "flame"
        self.workloads_folder = workloads
        self.rounds = rounds
        self.results = build / "bench" / "results"
        self.results.mkdir(parents=True, exist_ok=True)

    @cached_property
    def workloads(self) -> Workloads:
        """They take minutes to write, and some sections need none."""
        return Workloads(self.workloads_folder, self.flame)

    def check(self, job: Job, name: str) -> None:
        """Hold a result against the total of the last input; reports have none to read back."""
        output = self.results / f"{name}.out"
        if not job.keeps_total:
            if output.stat().st_size == 0:
                raise SystemExit(f"{job.title}: {name} wrote nothing")
            return
        folded = subprocess.check_output([self.flame, "-q", "--to", "folded", output])
        counts = [int(line.rsplit(b" ", 1)[1]) for line in folded.splitlines()]
        expected = job.inputs[-1]
        if sum(counts) != expected.total:
            raise SystemExit(f"{job.title}: {name} has {sum(counts)}, not {expected.total}")
        if list(job.arguments) == ["--to", "folded"] and expected.stacks not in (None, len(counts)):
            raise SystemExit(f"{job.title}: {name} has {len(counts)} stacks, not {expected.stacks}")

    def measure(self, job: Job, threads: Sequence[int] = (1,)) -> dict[str, Cost]:
        paths = [workload.path for workload in job.inputs]
        files = [path for workload in job.inputs for path in workload.files]
        pipelines: dict[str, Pipeline] = {"reading": [[*READ_ALL, *files]]}
        for count in threads:
            command: Command = [self.flame, *job.arguments, "--threads", str(count), *paths]
            pipelines[f"flame{count}"] = [command]
        for peer, pipeline in job.peers.items():
            if all(shutil.which(command[0]) for command in pipeline):
                pipelines[peer] = pipeline
        is_small = sum(path.stat().st_size for path in files) < 1 << 20
        rounds = self.rounds * 10 if is_small else self.rounds
        slow = () if is_small else ("FlameGraph", "pprof")
        costs = interleave(pipelines, rounds, self.results, once=slow)
        for name in costs.keys() - {"reading"}:
            self.check(job, name)
        return costs


def headline_jobs(workloads: Workloads) -> list[Job]:
    perf, dtrace, wide, after, small, fleet = map(
        workloads.standard,
        ("perf.txt", "dtrace.txt", "wide.folded", "wide-after.folded", "small.folded", "fleet"),
    )
    fleet = Workload(fleet.path, fleet.total * PERIOD_NS, fleet.stacks)

    def svg_peers(inferno: Pipeline, perl: Pipeline) -> dict[str, Pipeline]:
        return {
            "inferno": [*inferno, ["inferno-flamegraph"]],
            "FlameGraph": [*perl, ["flamegraph.pl"]],
        }

    def folded_peers(path: Path) -> dict[str, Pipeline]:
        return {"inferno": [["inferno-flamegraph", path]], "FlameGraph": [["flamegraph.pl", path]]}

    perf_peers = svg_peers(
        [["inferno-collapse-perf", "-n", "1", perf.path]], [["stackcollapse-perf.pl", perf.path]]
    )
    dtrace_peers: dict[str, Pipeline] = {
        "inferno": [["inferno-collapse-dtrace", "-n", "1", dtrace.path]],
        "FlameGraph": [["stackcollapse.pl", dtrace.path]],
    }
    diff_peers = svg_peers(
        [["inferno-diff-folded", wide.path, after.path]], [["difffolded.pl", wide.path, after.path]]
    )
    pprof: Command = ["pprof"] if shutil.which("pprof") else ["go", "tool", "pprof"]
    fleet_peers: dict[str, Pipeline] = {
        "pprof": [[*pprof, "-symbolize=none", "-proto", *fleet.files]]
    }
    return [
        Job("perf.txt to SVG", [perf], [], 20, perf_peers),
        Job("dtrace.txt to folded", [dtrace], ["--to", "folded"], 20, dtrace_peers),
        Job("wide.folded to SVG", [wide], [], 64, folded_peers(wide.path)),
        Job("diff of wide to SVG", [wide, after], ["diff"], 64, diff_peers),
        Job("fleet/ to folded", [fleet], ["--to", "folded"], 64, fleet_peers),
        Job("wide.folded to HTML", [wide], ["--to", "html"]),
        Job("small.folded to SVG", [small], [], peers=folded_peers(small.path)),
    ]


def headline(bench: Bench) -> None:
    rows = []
    for job in headline_jobs(bench.workloads):
        costs = bench.measure(job, threads=(1, 2))
        unit, ours = costs["reading"].cpu, costs["flame1"]
        peers = (
            f"{costs[peer].cpu / ours.cpu:.1f}, {costs[peer].peak_mb:.0f} MB"
            if peer in costs
            else ""
            for peer in PEERS
        )
        rows.append(
            [
                job.title,
                f"{ours.cpu / unit:.1f}",
                against(ours.peak_mb, job.max_mb, digits=0),
                f"{costs['flame2'].wall / ours.wall:.2f}",
                *peers,
            ]
        )
    headings = ["Job", "x reading", "MB (target)", "2 threads / 1"]
    headings += [f"Faster than {peer}" for peer in PEERS]
    print_table(headings, rows)


def perf_data(bench: Bench) -> None:
    """Needs perf, Node.js and the right to sample."""
    native.perf_data(bench.flame, bench.workloads.folder, bench.results, bench.rounds)


def sampling(bench: Bench) -> None:
    native.sampling(bench.flame, bench.results, bench.rounds)


def stall(bench: Bench) -> None:
    stalls.run(bench.flame, bench.results, bench.rounds)


def within(bench: Bench) -> None:
    stalls.run_from_within(bench.build, bench.results, bench.rounds)


def jfr(bench: Bench) -> None:
    """Fifty copies of the recording that FLAME_JFR names, joined."""
    if "FLAME_JFR" not in os.environ:
        print("Set FLAME_JFR to a recording of the Java Flight Recorder, to time its reader.")
        return
    one = Path(os.environ["FLAME_JFR"])

    def write(path: Path) -> int:
        path.write_bytes(50 * one.read_bytes())
        return 50 * native.total_of(bench.flame, one)

    costs = bench.measure(Job("JFR", [bench.workloads.derived(f"50x-{one.name}", write)], []))
    ours = costs["flame1"]
    row = [f"{ours.cpu / costs['reading'].cpu:.1f}", against(ours.peak_mb, 32, digits=0)]
    print_table(["Job", "x reading", "MB (target)"], [[f"50 x {one.name} to SVG", *row]])


def earlier(bench: Bench) -> None:
    """The headline jobs against the command of an earlier release, which FLAME_EARLIER names."""
    other = os.environ.get("FLAME_EARLIER")
    if not other:
        print("Set FLAME_EARLIER to the flame command of an earlier release, to compare with it.")
        return
    rows = []
    for job in headline_jobs(bench.workloads):
        command: Command = [other, *job.arguments, "--threads", "1", *(i.path for i in job.inputs)]
        costs = bench.measure(replace(job, peers={"earlier": [command]}))
        ours, theirs = costs["flame1"], costs["earlier"]
        memory = f"{ours.peak_mb / theirs.peak_mb:.2f}"
        rows.append([job.title, against(ours.cpu / theirs.cpu, 1.03), memory])
    print_table(["Against the earlier release", "CPU (target)", "Memory"], rows)


def print_plain(bench: Bench, jobs: Sequence[Job]) -> None:
    rows = []
    for job in jobs:
        costs = bench.measure(job)
        ours = costs["flame1"]
        size = (bench.results / "flame1.out").stat().st_size / 1e6
        ratio = ours.cpu / costs["reading"].cpu
        rows.append([job.title, f"{ratio:.1f}", f"{ours.peak_mb:.0f}", f"{size:.1f}"])
    print_table(["Job", "x reading", "Peak MB", "Output MB"], rows)


def untuned(bench: Bench) -> None:
    workloads = bench.workloads
    recording = workloads.node_recording()
    jobs = [
        *([Job("Node.js recorded by perf, to SVG", [recording], [])] if recording else []),
        Job("long C++ names to SVG", [workloads.long_names()], []),
        Job("reversed stacks to SVG", [workloads.reversed_stacks()], []),
        Job("perf.txt to a flame chart", [workloads.standard("perf.txt")], ["--flamechart"]),
        Job("47 MB cpuprofile to SVG", [workloads.cpuprofile()], []),
        Job("27 MB SVG to folded", [workloads.svg()], ["-q", "--to", "folded"]),
    ]
    print_plain(bench, jobs)


def plugins(bench: Bench) -> None:
    """Each transform and emitter on the wide tree, reading included."""
    wide = [bench.workloads.standard("wide.folded")]
    whole = (
        *("--hide lock", "--rename _=>-", "--reverse", "--fold-recursion", "--limit-depth 20"),
        *("--prune 1000", "--scale 1", "--ungroup", "--granularity module", "--to folded"),
        *("--to json", "--to pprof", "--to speedscope"),
    )
    partial = (
        *("--focus lock", "--exclude lock", "--base lock", "--callers lock", "--to tree"),
        *("--to top", "--to callers --function lock", "--to markdown", "--to term", "--to info"),
    )
    jobs = [
        Job(flags, wide, flags.split(), keeps_total=flags in whole) for flags in whole + partial
    ]
    print_plain(bench, jobs)


def scaling(bench: Bench) -> None:
    workloads = bench.workloads
    pairs = {
        "perf.txt, repeated": (workloads.standard("perf.txt"), workloads.repeated("perf.txt", 10)),
        "1.3 and 13 million nodes": (workloads.forest(1), workloads.forest(10)),
        "100,000 and a million children": (workloads.fan(100_000), workloads.fan(1_000_000)),
        "10,000 and 100,000 deep": (workloads.deep(10_000), workloads.deep(100_000)),
        "a shared stack": (workloads.shared_stack(9_000), workloads.shared_stack(90_000)),
        "a shared name": (workloads.shared_name(10_000), workloads.shared_name(100_000)),
        "200 and 2,000 runs a side": (workloads.runs(200), workloads.runs(2000)),
    }
    rows = []
    for title, pair in pairs.items():
        jobs = [
            Job(title, [each, each], ["diff"]) if each.path.is_dir() else Job(title, [each], [])
            for each in pair
        ]
        if title == "a shared name":
            jobs = [replace(job, arguments=["--to", "html"]) for job in jobs]
        small, large = (bench.measure(job)["flame1"] for job in jobs)
        sizes = [sum(path.stat().st_size for path in each.files) for each in pair]
        growth = sizes[1] / sizes[0]
        time, memory = large.cpu / small.cpu / growth, large.peak_mb / small.peak_mb / growth
        rows.append([title, against(time, 1.5), against(memory, 1.5)])
    print_table(["At ten times the size", "Time per byte", "Memory per byte"], rows)


def samples(bench: Bench) -> None:
    perf = bench.workloads.standard("perf.txt")
    kept: Command = [bench.flame, "--keep", "all", "--threads", "1", perf.path]
    costs = bench.measure(Job("perf.txt to SVG", [perf], [], peers={"kept": [kept]}))
    ratio = against(costs["kept"].cpu / costs["flame1"].cpu, 1.3)
    print_table(["perf.txt to SVG", "Cost"], [["With --keep all, over without", ratio]])
    print_lines("Kept samples", [bench.build / "bin" / "bench_samples", perf.path])


def print_lines(heading: str, command: Command) -> None:
    lines = subprocess.check_output(command, text=True).splitlines()
    print_table([heading, "Cost"], [line.split("\t") for line in lines])


def embedding(bench: Bench) -> None:
    print_lines("Embedding", [bench.build / "bin" / "bench_embedding"])


def python(bench: Bench) -> None:
    folders: Command = ["--build", bench.build, "--workloads", bench.workloads.folder]
    print_lines("Python", [sys.executable, HERE / "python_speed.py", *folders])


def browser(bench: Bench) -> None:
    """Needs Chromium, and selenium in the Python that runs this."""
    wide = bench.workloads.standard("wide.folded").path
    subprocess.run([sys.executable, HERE / "browser_svg.py", bench.flame, wide], check=True)
    html: Command = [sys.executable, HERE / "browser_html.py", "--flame", bench.flame, wide]
    subprocess.run(html, check=True)
    subprocess.run([sys.executable, HERE / "browser_time.py", bench.flame], check=True)


def explore(bench: Bench) -> None:
    wide = bench.workloads.standard("wide.folded").path
    explorer.run(bench.flame, wide, bench.results, bench.rounds)


def memory(bench: Bench) -> None:
    heap.overhead(bench.flame, bench.results, bench.rounds)


def store(bench: Bench) -> None:
    history.measure(bench.build, bench.workloads_folder, bench.rounds)


SECTIONS: dict[str, Callable[[Bench], None]] = {
    section.__name__: section
    for section in (
        *(headline, perf_data, sampling, stall, within, jfr, earlier, untuned, plugins, scaling),
        *(samples, memory, store, embedding, python, browser, explore),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}, or all")
    parser.add_argument("--build", type=Path, default=HERE.parent.parent / "build")
    parser.add_argument("--workloads", type=Path, help="default: bench/workloads in the build")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    names = list(SECTIONS) if "all" in options.sections else options.sections or ["headline"]
    if unknown := set(names) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    build = options.build.resolve()
    bench = Bench(
        build, (options.workloads or build / "bench" / "workloads").resolve(), options.rounds
    )
    for name in names:
        SECTIONS[name](bench)


if __name__ == "__main__":
    main()
