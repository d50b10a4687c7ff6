"""Recordings of the JDK, Go, Node.js and samply agree with their own totals."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
NATIVE_PROGRAMS = Path(__file__).parent.parent / "native" / "programs"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_tool(*command, check=True):
        if not shutil.which(command[0]):
            pytest.skip(f"{command[0]} is not installed")
        return subprocess.run(command, capture_output=True, text=True, check=check)

    return run_tool


def total(flame, *arguments):
    return sum(int(line.split()[-1]) for line in flame(*arguments, "--to=folded").splitlines())


def test_the_jdk(flame, run):
    recording = "-XX:StartFlightRecording=filename=a.jfr,settings=profile"
    run("java", recording, PROGRAMS / "Orders.java", "100")
    kinds = "jdk.ExecutionSample,jdk.ObjectAllocationSample"
    events = json.loads(run("jfr", "print", "--json", "--events", kinds, "a.jfr").stdout)
    values = [event["values"] for event in events["recording"]["events"]]
    threads = [each["sampledThread"]["javaName"] for each in values if "sampledThread" in each]
    assert total(flame, "a.jfr") == len(threads)
    assert total(flame, "a.jfr", "--label", "thread=till") == threads.count("till") > 0
    assert total(flame, "a.jfr", "--metric=alloc") == sum(each.get("weight", 0) for each in values)

    done = flame.run("a.jfr", "--strict", "--to", "folded")
    assert b"stackdepth" in done.stderr
    assert b"[truncated];Orders.serve;" in done.stdout
    assert b"java.lang.Thread.run;Orders$$Lambda.run;Orders.lambda$main$" in done.stdout.replace(
        b"java.lang.Thread.runWith;", b""
    )


def test_the_jdk_without_samples(flame, run):
    run("java", PROGRAMS / "Waits.java")
    events = json.loads(run("jfr", "print", "--json", "waits.jfr").stdout)["recording"]["events"]
    for kind in ("jdk.ThreadSleep", "jdk.JavaExceptionThrow", "jdk.FileWrite", "shop.Order"):
        own = [event["values"] for event in events if event["type"] == kind]
        assert total(flame, "waits.jfr", "--strict", "--metric", kind) == len(own) >= 5
    naps = [event["values"]["duration"] for event in events if event["type"] == "jdk.ThreadSleep"]
    slept = sum(float(each.strip("PTS")) for each in naps) * 1e9
    assert abs(total(flame, "waits.jfr", "--metric=jdk.ThreadSleep-time") - slept) < 100
    assert "Waits.main;Waits.order " in flame("waits.jfr", "--metric=shop.Order", "--to=folded")


def test_clang(flame, run, tmp_path):
    (tmp_path / "sum.c").write_text("#include <stdio.h>\nint main(void) { return puts(__FILE__); }")
    run("clang", "-ftime-trace", "-c", "sum.c")
    events = json.loads((tmp_path / "sum.json").read_text())["traceEvents"]
    (whole,) = (each["dur"] for each in events if each["name"] == "ExecuteCompiler")
    assert any(each["name"] == "Total ExecuteCompiler" for each in events)
    assert total(flame, "sum.json") == whole


METRICS = {
    "ExecutionSample": "samples",
    "CPUTimeSample": "cpu",
    "CPUTimeSamplesLost": "lost-samples",
    "WallClockSample": "wall",
    "NativeMethodSample": "native-samples",
    "JavaMonitorEnter": "lock",
    "ThreadPark": "park",
    "LiveObject": "live",
    "Malloc": "native-alloc",
    "Free": "native-frees",
}


def test_every_sum_of_the_public_recordings_is_met(flame, shared):
    folder = shared / "upcoming" / "corpus" / "jfr"
    rows = list(csv.DictReader((folder / "events.tsv").read_text().splitlines(), delimiter="\t"))
    sampled = {row["file"] for row in rows if row["event"] == "jdk.ObjectAllocationSample"}
    assert len(rows) > 30
    for row in rows:
        allocation = "alloc-tlab" if "TLAB" in row["event"] and row["file"] in sampled else "alloc"
        metric = METRICS.get(row["event"].split(".")[1], allocation)
        if row["file"] == "mixed-writers.jfr.gz" and metric == "samples":
            metric = "wall"  # async-profiler 3.0 with event=wall
        found = total(
            flame, folder / row["file"], "--metric", metric, f"--label=event={row['event']}"
        )
        rounding = int(row["count"]) if "ns" in row["weight"] else 0
        assert abs(found - int(row["sum"])) <= rounding, row


def test_go(flame, run, tmp_path):
    run("go", "build", "-o", "texts", PROGRAMS / "texts.go")
    (tmp_path / "panic.txt").write_text(run("./texts", check=False).stderr)
    for name in ("heap", "block", "mutex", "goroutine"):
        run("go", "tool", "pprof", "-proto", "-output", f"{name}.pb.gz", "texts", f"{name}.txt")
        for metric in re.findall(r"^  (\w+) ", flame(f"{name}.pb.gz", "--to", "info"), re.M)[:4]:
            ours, theirs = (
                total(flame, f"{name}{end}", "--metric", metric) for end in (".txt", ".pb.gz")
            )
            assert ours == theirs > 0, (name, metric)
    assert total(flame, "goroutine.txt", "--strict", '--label=tenant=a "b"') == 5
    assert flame("dump.txt", "--label=state=chan receive", "--to=folded") == "main.wait 5\n"
    assert flame("panic.txt", "--strict", "--to=folded") == "main.main 1\n"


def walk(node):
    yield node
    for child in node["children"]:
        yield from walk(child)


def test_node(flame, run, tmp_path):
    names = ["--cpu-prof-name=a.cpuprofile", "--heap-prof-name=a.heapprofile"]
    flags = ["--cpu-prof", "--heap-prof", "--heap-prof-interval=1000", "--no-opt", *names]
    run("node", *flags, NATIVE_PROGRAMS / "primes.js")
    heap = json.loads((tmp_path / "a.heapprofile").read_text())
    assert total(flame, "a.heapprofile") == sum(node["selfSize"] for node in walk(heap["head"])) > 0

    cpu = json.loads((tmp_path / "a.cpuprofile").read_text())
    assert total(flame, "a.cpuprofile", "--granularity", "line") == len(cpu["samples"])
    ticks = [each for node in cpu["nodes"] for each in node.get("positionTicks", [])]
    hottest = max(ticks, key=lambda each: each["ticks"])
    lines = flame("a.cpuprofile", "--granularity", "line", "--to", "folded").splitlines()
    stack, weight = max((line.rsplit(" ", 1) for line in lines), key=lambda pair: int(pair[1]))
    assert stack.endswith(f" (primes.js:{hottest['line']})")
    assert int(weight) == pytest.approx(hottest["ticks"], rel=0.1)


def test_samply(flame, run, has_perf, tmp_path):
    run("cc", "-D_GNU_SOURCE", "-O2", "-pthread", NATIVE_PROGRAMS / "split.c", "-o", "split")
    record = ["perf", "record", "-e", "cpu-clock", "--call-graph", "dwarf", "-N", "-o", "perf.data"]
    run(*record, "./split", "200", "threads")
    run("samply", "import", "--save-only", "-o", "a.json", "perf.data")
    threads = json.loads((tmp_path / "a.json").read_text())["threads"]
    weights = {thread["name"]: sum(thread["samples"]["weight"]) for thread in threads}
    assert total(flame, "a.json") == sum(weights.values())
    assert b"--symbolize" in flame.run("a.json").stderr
    heavy = total(flame, "a.json", "--label=thread=first", "--symbolize", "--focus", "^heavy$")
    assert heavy == pytest.approx(0.75 * weights["first"], rel=0.05)
