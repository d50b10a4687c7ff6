"""flame record --heap, held against programs whose use of memory is known."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from conftest import PROGRAMS, installed, stacks

PLANTED = {
    ("live", "leak"): 20_000_000,
    ("peak", "spike"): 61_440_000,
    ("allocated", "churn"): 400_000_000,
}
EXACT = "--heap-interval=1"


@pytest.fixture
def record(flame):
    """Records into heap.json, and returns what was said."""

    def run(*arguments, status=0, **options):
        done = flame.run("record", "--heap", "-o", "heap.json", *arguments, **options)
        assert done.returncode == status, done.stderr
        return done.stderr.decode()

    return run


@pytest.fixture
def weight(flame):
    """Of the stacks that pass through a function, or with `leaf` end in it."""

    def add_up(metric, function, *flags, leaf=False):
        found = stacks(flame("heap.json", "--to=folded", f"--metric={metric}", *flags))
        pattern = rf"(;|::){function}( \([^;]*\))?" + ("$" if leaf else "(;|$)")
        return sum(amount for stack, amount in found.items() if re.search(pattern, stack))

    return add_up


@pytest.fixture(scope="module")
def app(program):
    return program("allocations.c", "-fno-optimize-sibling-calls")


def with_numpy():
    pytest.importorskip("numpy")
    return [sys.executable, PROGRAMS / "memory.py"]


@pytest.mark.parametrize("interval", ["512K", "1"])
@pytest.mark.parametrize("source", ["memory.cpp", "memory.rs", "memory.py"])
def test_a_leak_a_peak_and_churn_are_named(record, weight, program, source, interval):
    command = with_numpy() if source == "memory.py" else [program(source)]
    said = record(f"--heap-interval={interval}", "--", *command)
    assert "cannot be seen" not in said
    assert "left 1 process" not in said
    for (metric, function), size in PLANTED.items():
        found = weight(metric, function, leaf=source != "memory.rs")  # Box::new is inlined
        if interval != "1":
            assert found == pytest.approx(size, rel=0.15), metric
        elif source == "memory.py":  # numpy also allocates each array's shape
            assert 0 <= found - size < size / 2000, metric
        else:
            assert found == size, metric
    assert weight("peak", "leak") == 0
    # numpy keeps a few small blocks, and one that is sampled stands for up to an interval.
    most_kept = 10_000 if interval == "1" or source != "memory.py" else 512 * 1024
    assert weight("live", "churn") + weight("live", "spike") < most_kept


@pytest.mark.parametrize("library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_a_shared_allocator_is_seen_once_and_its_frames_are_not(record, weight, program, library):
    if library not in subprocess.check_output(["/sbin/ldconfig", "--print-cache"], text=True):
        pytest.skip(f"{library} is not installed")
    record(EXACT, "--", program("memory.cpp", "-Wl,--no-as-needed", f"-l:{library}"))
    assert {key: weight(*key, leaf=True) for key in PLANTED} == PLANTED
    assert weight("live", "churn") == weight("live", "spike") == 0


def test_a_preloaded_allocator_stays_in_use(flame):
    variables = os.environ | {"LD_PRELOAD": "libjemalloc.so.2"}
    said = flame("record", "--heap", "-o", "heap.json", "printenv", "LD_PRELOAD", env=variables)
    assert "/libflamegraph-heap.so.1:libjemalloc.so.2\n" in said


def test_a_small_program_is_exact_for_the_whole_family(flame, record, app):
    assert "running" not in record("--", app, "family")
    found = stacks(flame("heap.json", "--to=folded", "--metric=live"))
    assert {stack.rpartition(";by_")[2]: size for stack, size in found.items()} == {
        "malloc": 101,
        "calloc": 102,
        "realloc": 100003,
        "reallocarray": 104,
        "memalign": 105,
        "aligned_alloc": 128,
        "posix_memalign": 107,
        "valloc": 108,
        "failed_realloc": 109,
    }


def test_counts_are_estimated_too(record, weight, app):
    record("--", app, "churn", "3000000")
    assert weight("allocations", "churn") == pytest.approx(3e6, rel=0.15)
    assert weight("peak", "churn") < 1000


def test_the_peak_is_one_moment_of_all_processes(record, weight, app):
    record("--", app, "children")
    names = ["by_parent", "by_child", "by_old_program", "by_new_program"]
    assert [weight("peak", name) for name in names] == [1_000_000, 3_000_000, 0, 0]
    assert [weight("live", name) for name in names] == [1_000_000, 6_000_000, 0, 2_000_000]
    assert [weight("growth", name) for name in names] == [1_000_000, 0, 0, 0]


def test_threads_that_fork_lose_nothing(record, weight, app):
    record(EXACT, "--", app, "threads")
    assert weight("allocations", "churn_and_fork", leaf=True) == 20000
    assert weight("live", "churn_and_fork", leaf=True) == 0
    assert weight("live", "by_malloc") == 40 * 101


@pytest.mark.parametrize(
    ("how", "flags", "status"),
    [("killed", [], 128 + signal.SIGKILL), ("endless", ["--duration=2s"], 0), ("daemon", [], 0)],
)
def test_any_end_gives_a_profile(record, weight, app, how, flags, status):
    said = record(*flags, "--", app, how, status=status)
    assert "cannot be seen" not in said
    assert weight("live", "by_child") == weight("peak", "by_child") == 3_000_000


def test_a_stack_with_nothing_above_it_is_copied_safely(record, weight, app):
    record("--", app, "coroutine")
    assert weight("live", "by_malloc") == 101


def test_a_cpp_plugin_works_in_a_c_program(record, weight, app, program):
    record(EXACT, "--", app, "plugin", program("memory_plugin.cpp", "-shared", "-fPIC"))
    assert weight("live", r"use_plugin;work(.cold)?", leaf=True) == 542


def test_a_range_shows_what_it_allocated_and_left(record, weight, program):
    record(EXACT, "--", program("memory.cpp"))
    for metric, function in [("live", "leak"), ("growth", "spike")]:
        halves = [weight(metric, function, f"--time={part}") for part in ("..90%", "90%..")]
        assert sum(halves) == PLANTED.get((metric, function), 0)
    late = {metric: weight(metric, "leak", "--time=90%..") for metric in ("live", "allocated")}
    assert 0 < late["live"] == late["allocated"] < 20_000_000


def test_a_page_that_opens_at_one_metric_holds_the_others(flame, program):
    done = flame.run("record", "--heap", "--metric=live", EXACT, "--", program("memory.cpp"))
    assert done.returncode == 0, done.stderr
    churn = stacks(flame("flame.html", "--to=folded", "--metric=allocated", "--focus=churn"))
    assert sum(churn.values()) == PLANTED["allocated", "churn"]


def test_the_program_outlives_a_killed_recorder(flame, app):
    done = flame.run("record", "--heap", EXACT, "--", app, "outlast", int(signal.SIGKILL))
    assert (done.returncode, done.stdout) == (-signal.SIGKILL, b"done\n")


def test_what_a_stopped_recorder_misses_is_counted(record, weight, flame, app):
    said = record(EXACT, "--", app, "outlast", int(signal.SIGSTOP))
    lost = stacks(flame("heap.json", "--to=folded", "--metric=allocations"))["[lost]"]
    assert f"{lost} allocations and" in said
    assert 100000 <= lost + weight("allocations", "churn") <= 100001  # puts has a buffer


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", 'exec "$@"', "-"]])
def test_a_static_program_is_told_of(record, program, wrapper):
    said = record("--", *wrapper, program("allocations.c", "-static"), "family")
    assert "the heap of allocations cannot be seen: it is static" in said
    assert "--event page-faults" in said


def test_an_allocator_in_the_binary_is_told_of(record, program):
    said = record("--", program("memory.cpp", "-fno-builtin", PROGRAMS / "own_malloc.cpp"))
    assert "its binary has its own malloc" in said


def test_the_jvms_heap_is_told_of(record):
    assert "-XX:StartFlightRecording" in record("--", installed("java"), "-version")


def test_memory_from_mmap_is_told_of(record, app):
    assert "but malloc had at most 0 MB" in record("--duration=3s", "--", app, "hoard")


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--attach", os.getpid()], "cannot attach"), (["--off-cpu", "touch", "ran"], "about time")],
)
def test_what_cannot_work_is_refused(flame, flags, message):
    done = flame.run("record", "--heap", *flags)
    assert done.returncode == 2
    assert message in done.stderr.decode()
    assert not os.path.exists("ran")


def test_a_comparison_names_the_function_that_allocates_more(flame, app):
    commands = [f"{app} churn {rounds}" for rounds in (100000, 200000)]
    done = flame.run("diff", "--record", "--heap", "--runs=3", *commands)
    assert done.returncode == 3, done.stdout + done.stderr
    assert b"regression: churn grew" in done.stderr


def test_python_records_from_a_folder_with_a_space(build, root, app, tmp_path):
    folder = tmp_path / "my build"
    shutil.copytree(build / "lib", folder / "lib", ignore=lambda _, names: [
        name for name in names if ".so" not in name
    ])
    script = "import sys, libflame; print(libflame.record(sys.argv[1:], heap=True).emit('folded'))"
    paths = {"PYTHONPATH": root / "bindings" / "python", "FLAME_BUILD": folder}
    command = [sys.executable, "-c", script, app, "new"]
    assert ";by_new_program 2000000" in subprocess.check_output(
        command, env=os.environ | paths, text=True
    )
